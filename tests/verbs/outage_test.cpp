// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The router stops forwarding, and starts again. See tests/guest/safety.sh.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>

#include "verbs/fixture.h"

namespace verbs {
namespace {

using namespace std::chrono_literals;

// The bystander keeps the flow alive.
class Outage : public TwoHosts {
 protected:
  Outage() {
    expect_working(bystander.a);
    expect_working(link.a);
    link.b.post_receive({target.whole()});
  }
  ~Outage() override { set_peer_timeout(30); }

  static void run(const char* command) { check(std::system(command) ? EIO : 0, command); }
  static void cut() { run("ip -n r rule add pref 5 blackhole"); }
  static void heal() { run("ip -n r rule del pref 5"); }
  static void set_peer_timeout(int seconds) {
    std::ofstream("/sys/module/sdr_rdma/parameters/peer_timeout") << seconds;
  }

  void post_each_kind(Qp& qp) {
    qp.post(Request::write({source.sge(0, 100)}, target.remote()));
    qp.post(Request::send({source.sge(0, 100)}));
    qp.post(Request::fetch_add(source.sge(0, 8), target.remote(), 1));
    linger();
  }

  // The flow resends in order, so what it would resend comes before the bystander's last WRITE.
  void expect_nothing_to_land() {
    heal();
    for (int i = 0; i < 5; ++i) {
      expect_working(bystander.a);
      linger();
    }
    EXPECT_TRUE(is_clear(target));
    EXPECT_FALSE(try_completion(link.b.get()->recv_cq));
  }

  Connection bystander{a, b};
  Connection link{a, b};
};

TEST_F(Outage, OfSixSecondsIsRiddenOut) {
  cut();
  link.a.post(Request::write({source.whole()}, target.remote()));
  std::this_thread::sleep_for(6s);
  heal();
  EXPECT_EQ(link.a.sent().status, IBV_WC_SUCCESS);
  EXPECT_TRUE(target.copy() == source.copy());
}

TEST_F(Outage, RequestsThatFailedNeverLand) {
  set_peer_timeout(1);
  cut();
  post_each_kind(link.a);
  EXPECT_EQ(link.a.sent().status, IBV_WC_RETRY_EXC_ERR);
  expect_nothing_to_land();
}

TEST_F(Outage, RequestsOfAQpThatWasResetNeverLand) {
  cut();
  post_each_kind(link.a);
  link.a.move(IBV_QPS_RESET);
  expect_nothing_to_land();
}

TEST_F(Outage, RequestsOfAKilledProcessNeverLand) {
  // Each process needs the number of the other's QP before it can connect.
  const Memory shared(sizeof(std::uint32_t), MAP_SHARED);
  const std::atomic_ref number(*reinterpret_cast<std::uint32_t*>(shared.bytes.data()));
  Qp receiver(b);
  const pid_t child = fork();
  if (child == 0) {
    const Host own_a(port_from("VERBS_A"));
    const Buffer from(own_a, 8);
    from.bytes[0] = 1;
    Qp sender(own_a);
    number = sender.number();
    sender.connect(receiver);
    sender.run(Request::write({}, {}));
    cut();
    sender.post(Request::write({from.whole()}, target.remote()));
    linger();
    raise(SIGKILL);
  }
  wait_until("the child's QP", [&] { return number != 0; });
  receiver.to_init();
  receiver.to_rtr(a.gid, number);
  int status = 0;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  ASSERT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  expect_nothing_to_land();
}

TEST_F(Outage, SendThatWaitsForAReceiveDiesWithItsQp) {
  Connection waiting(a, b);
  waiting.a.post(Request::send({source.whole()}));
  linger();
  waiting.a.move(IBV_QPS_ERR);
  expect_working(bystander.a);
  waiting.b.post_receive({target.whole()});
  linger();
  EXPECT_TRUE(is_clear(target));
}

// Without the answer of the new device, the request would wait for an hour. This comes last.
TEST_F(Outage, HostThatRestartedSaysSo) {
  set_peer_timeout(3600);
  cut();
  run("rdma link delete sdr_b && ip netns exec b rdma link add sdr_b type sdr netdev eth_b");
  heal();
  EXPECT_EQ(link.a.run(Request::write({}, {})), IBV_WC_RETRY_EXC_ERR);
}

}  // namespace
}  // namespace verbs
