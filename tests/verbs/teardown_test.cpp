// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Objects vanish, allocations fail and rings are rewritten, all under traffic. The kernel judges
// most of it: see tests/guest/teardown.sh, which also sets VERBS_ROUNDS.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <random>

#include "verbs/fixture.h"
#include "verbs/lib/traffic.h"

namespace verbs {
namespace {

class Teardown : public TwoHosts {
 protected:
  // Afterwards, new connections must work.
  void rounds(const std::function<void(int round)>& body) {
    const int count = std::stoi(port_from("VERBS_ROUNDS"));
    for (int round = 0; round < count && !HasFailure(); ++round) body(round);
    Connection link(a, b);
    expect_working(link.a);
  }

  void under_traffic(const std::function<void(Traffic& traffic, std::size_t side)>& body) {
    rounds([&](int round) {
      Traffic traffic(a, b);
      traffic.run_briefly();
      body(traffic, round % 2);
    });
  }

  // Runs `body` in a process of its own, with devices of its own.
  static pid_t spawn(const std::function<void(Traffic& traffic)>& body) {
    const pid_t child = fork();
    if (child != 0) return child;
    try {
      const Host own_a(port_from("VERBS_A"));
      const Host own_b(port_from("VERBS_B"));
      Traffic traffic(own_a, own_b);
      traffic.run_briefly();
      body(traffic);
      _exit(0);
    } catch (const std::exception&) {
      _exit(1);
    }
  }

  static int wait_for(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }
};

TEST_F(Teardown, ProcessIsKilled) {
  rounds([](int) {
    const int status = wait_for(spawn([](Traffic&) { raise(SIGKILL); }));
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  });
}

TEST_F(Teardown, QpIsDestroyedAndThenItsCqs) {
  under_traffic([](Traffic& traffic, std::size_t side) {
    traffic.sides[side].qp.reset();
    traffic.sides[1 - side].qp->move(IBV_QPS_ERR);
    traffic.drain(1 - side);
  });
}

TEST_F(Teardown, CqAndSrqStayWhileTheirQpDoes) {
  under_traffic([](Traffic& traffic, std::size_t side) {
    EXPECT_EQ(ibv_destroy_cq(traffic.sides[side].qp->get()->send_cq), EBUSY);
    EXPECT_EQ(ibv_destroy_srq(traffic.sides[1].srq.get()), EBUSY);
    traffic.run_briefly();
    traffic.sides[1].qp.reset();
    EXPECT_EQ(ibv_destroy_srq(traffic.sides[1].srq.release()), 0);
  });
}

TEST_F(Teardown, RegionIsDeregistered) {
  under_traffic([](Traffic& traffic, std::size_t side) {
    Buffer& memory = traffic.sides[side].memory;
    const Remote gone = memory.remote();
    memory.mr.reset();
    std::ranges::fill(memory.bytes, 0xa5);
    Traffic::Side& peer = traffic.sides[1 - side];
    peer.qp->post(Request::write({peer.memory.whole()}, gone));
    ++peer.posted;
    // The owner's QP may fail first, over its own requests, and then says nothing.
    wait_until("an error", [&] {
      return peer.qp->state() == IBV_QPS_ERR || traffic.sides[side].qp->state() == IBV_QPS_ERR;
    });
    peer.qp->move(IBV_QPS_ERR);
    traffic.drain(1 - side);
    EXPECT_TRUE(peer.failed);
    EXPECT_TRUE(memory.copy() == Bytes(memory.bytes.size(), 0xa5));
  });
}

using Rings = std::vector<std::span<std::uint32_t>>;

Rings mapped_rings() {
  Rings rings;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("/uverbs") == std::string::npos) continue;
    const auto address = [&](std::size_t at) {
      return reinterpret_cast<std::uint32_t*>(std::stoull(line.substr(at), nullptr, 16));
    };
    rings.emplace_back(address(0), address(line.find('-') + 1));
  }
  return rings;
}

// Small changes keep most entries plausible. The provider believes its rings, so only system calls
// are made from here on.
void rewrite_rings(Traffic& traffic, const Rings& inherited, int seed) {
  std::mt19937 random(seed);
  Rings rings = mapped_rings();
  for (const auto other : inherited)
    std::erase_if(rings, [&](const auto ring) { return ring.data() == other.data(); });
  if (rings.size() < 7) throw std::runtime_error("the rings were not found");
  for (int pass = 0; pass < 20; ++pass) {
    for (const auto ring : rings) {
      for (int i = 0; i < pass * pass; ++i) {
        std::uint32_t& word = ring[random() % (i % 2 ? ring.size() : 256)];
        word = random() % 4 ? word ^ 1U << random() % 32 : random();
      }
      ring[0] += random() % 4;
    }
    // This has the driver look at both queues, whatever their flags now say.
    for (Traffic::Side& side : traffic.sides) side.qp->try_move(IBV_QPS_RTS);
    pause_briefly();
  }
}

TEST_F(Teardown, RingsAreRewrittenAtRandom) {
  Traffic bystander(a, b);
  const Rings inherited = mapped_rings();
  rounds([&](int round) {
    const auto rewrite = [&](Traffic& traffic) { rewrite_rings(traffic, inherited, round); };
    EXPECT_EQ(wait_for(spawn(rewrite)), 0);
    bystander.run_briefly();
  });
}

// Needs fault injection. Each allocation of a connection's set-up and end fails in one round.
TEST_F(Teardown, EachAllocationFailsOnce) {
  const int control = open("/proc/thread-self/fail-nth", O_RDWR);
  ASSERT_GE(control, 0);
  const auto set = [&](int nth) {
    const std::string text = std::to_string(nth);
    return write(control, text.data(), text.size()) > 0;
  };
  int refused = 0;
  char left = '0';
  for (int nth = 1; left == '0'; ++nth) {
    ASSERT_TRUE(set(nth));
    try {
      const Traffic traffic(a, b);
    } catch (const std::exception&) {
      ++refused;
    }
    ASSERT_EQ(pread(control, &left, 1, 0), 1);
    ASSERT_TRUE(set(0));
  }
  close(control);
  EXPECT_GT(refused, 10);
  rounds([](int) {});
}

}  // namespace
}  // namespace verbs
