// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Regions and windows, and the processes that own them.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "verbs/fixture.h"

namespace verbs {
namespace {

class Regions : public TwoHosts {
 protected:
  ibv_wc_status write_to(Remote remote, std::size_t length = kBytes) {
    return Connection(a, b).a.run(Request::write({source.sge(0, length)}, remote));
  }
};

TEST_F(Regions, Unaligned) {
  constexpr std::size_t kStart = 4093;
  constexpr std::size_t kLength = 8195;
  const auto mr = own(ibv_reg_mr(b.pd.get(), &target.bytes[kStart], kLength, kAllAccess), "reg");
  const Remote start{target.remote(kStart).addr, mr->rkey};
  EXPECT_EQ(write_to(start, kLength + 1), IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(write_to({start.addr - 1, start.rkey}, 1), IBV_WC_REM_ACCESS_ERR);
  ASSERT_EQ(write_to(start, kLength), IBV_WC_SUCCESS);
  Bytes wanted(kBytes);
  std::copy_n(source.bytes.begin(), kLength, &wanted[kStart]);
  EXPECT_TRUE(target.copy() == wanted);
}

TEST_F(Regions, WithAnAddressOfTheirOwn) {
  constexpr std::uint64_t kIova = 0x7000'0000'0040;
  const auto mr = own(
      ibv_reg_mr_iova(b.pd.get(), &target.bytes[0x40], kBytes - 0x40, kIova, kAllAccess), "reg");
  ASSERT_EQ(write_to({kIova + 5000, mr->rkey}, 100), IBV_WC_SUCCESS);
  EXPECT_TRUE(target.copy(0x40 + 5000, 100) == source.copy(0, 100));
}

TEST_F(Regions, OfNoBytes) {
  for (std::uint8_t* start :
       {&target.bytes[0], &target.bytes[100], static_cast<std::uint8_t*>(nullptr)}) {
    const auto mr = own(ibv_reg_mr(b.pd.get(), start, 0, kAllAccess), "reg");
    const Remote remote{reinterpret_cast<std::uintptr_t>(start), mr->rkey};
    EXPECT_EQ(write_to(remote, 0), IBV_WC_SUCCESS);
    EXPECT_EQ(write_to(remote, 1), IBV_WC_REM_ACCESS_ERR);
  }
  EXPECT_TRUE(is_clear(target));
}

TEST_F(Regions, OnHugePages) {
  const Buffer huge(b, 4 * kMiB, kAllAccess, MAP_HUGETLB);
  constexpr std::size_t kAcrossPages = 2 * kMiB - 12345;
  ASSERT_EQ(write_to(huge.remote(kAcrossPages)), IBV_WC_SUCCESS);
  EXPECT_TRUE(huge.copy(kAcrossPages, kBytes) == source.copy());
}

TEST_F(Regions, BadArgumentsAreRefused) {
  EXPECT_EQ(refusal(ibv_reg_mr(a.pd.get(), source.bytes.data(), kBytes, IBV_ACCESS_REMOTE_WRITE)),
            EINVAL);
  const Memory read_only(4 * kKiB);
  ASSERT_EQ(mprotect(read_only.bytes.data(), 4 * kKiB, PROT_READ), 0);
  EXPECT_EQ(refusal(ibv_reg_mr(a.pd.get(), read_only.bytes.data(), 1, kAllAccess)), EFAULT);
}

TEST_F(Regions, ReregisteredWithOtherRights) {
  ASSERT_EQ(ibv_rereg_mr(target.mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, 0), 0);
  EXPECT_EQ(write_to(target.remote()), IBV_WC_REM_ACCESS_ERR);
  ASSERT_EQ(
      ibv_rereg_mr(target.mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, kAllAccess),
      0);
  EXPECT_EQ(write_to(target.remote()), IBV_WC_SUCCESS);
}

TEST_F(Regions, ReregisteredInAnotherDomain) {
  const auto pd = own(ibv_alloc_pd(b.context.get()), "ibv_alloc_pd");
  const Buffer moved(b, kBytes);
  ASSERT_EQ(ibv_rereg_mr(moved.mr.get(), IBV_REREG_MR_CHANGE_PD, pd.get(), nullptr, 0, 0), 0);
  EXPECT_EQ(write_to(moved.remote()), IBV_WC_REM_ACCESS_ERR);
  Connection link(a, b, {}, {.pd = pd.get()});
  EXPECT_EQ(link.a.run(Request::write({source.whole()}, moved.remote())), IBV_WC_SUCCESS);
}

TEST_F(Regions, ReregisteredOnOtherMemory) {
  const Memory other(kBytes);
  ASSERT_EQ(ibv_rereg_mr(target.mr.get(), IBV_REREG_MR_CHANGE_TRANSLATION, nullptr,
                         other.bytes.data(), kBytes, 0),
            0);
  EXPECT_EQ(write_to(target.remote()), IBV_WC_REM_ACCESS_ERR);
  ASSERT_EQ(write_to({reinterpret_cast<std::uintptr_t>(other.bytes.data()), target.mr->rkey}),
            IBV_WC_SUCCESS);
  EXPECT_TRUE(std::ranges::equal(other.bytes, source.bytes));
  EXPECT_TRUE(is_clear(target));
}

TEST_F(Regions, AreNotTouchedOnceDeregistered) {
  Buffer from(a, 4 * kMiB);
  Buffer to(b, 4 * kMiB);
  std::ranges::fill(from.bytes, 1);
  Connection link(a, b);
  for (int i = 0; i < 32; ++i) link.a.post(Request::write({from.whole()}, to.remote()));
  wait_until("the first bytes", [&] { return to.word(0) != 0; });
  to.mr.reset();
  std::ranges::fill(to.bytes, 0);
  ibv_wc_status status;
  do status = link.a.sent().status;
  while (status == IBV_WC_SUCCESS);
  EXPECT_EQ(status, IBV_WC_REM_ACCESS_ERR);
  EXPECT_TRUE(is_clear(to));
}

using LongRegions = Regions;

// The region maps one small file many times, and then ends in memory of its own.
TEST_F(LongRegions, OfManyGibibytes) {
  constexpr std::size_t kPiece = 64 * kMiB;
  constexpr std::size_t kTail = 80 * kPiece;
  const Memory space(kTail + kBytes, MAP_NORESERVE);
  const int file = memfd_create("piece", 0);
  ASSERT_EQ(ftruncate(file, kPiece), 0);
  for (std::size_t at = 0; at < kTail; at += kPiece) {
    ASSERT_NE(
        mmap(&space.bytes[at], kPiece, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0),
        MAP_FAILED);
  }
  close(file);
  const auto mr =
      own(ibv_reg_mr(b.pd.get(), space.bytes.data(), space.bytes.size(), kAllAccess), "reg");
  const auto last = space.bytes.last(kBytes);
  ASSERT_EQ(write_to({reinterpret_cast<std::uintptr_t>(last.data()), mr->rkey}), IBV_WC_SUCCESS);
  EXPECT_TRUE(std::ranges::equal(last, source.bytes));
}

class Windows : public TwoHosts {
 protected:
  static constexpr std::size_t kStart = 1000;
  static constexpr std::size_t kLength = 10000;

  Owned<ibv_mw> make(ibv_mw_type type) { return own(ibv_alloc_mw(b.pd.get(), type), "alloc_mw"); }

  ibv_mw_bind_info range(unsigned access = IBV_ACCESS_REMOTE_WRITE) const {
    return {target.mr.get(), target.remote(kStart).addr, kLength, access};
  }

  ibv_wc_status bind_type_1(ibv_mw* window, const ibv_mw_bind_info& info) {
    ibv_mw_bind bind{.send_flags = IBV_SEND_SIGNALED, .bind_info = info};
    check(ibv_bind_mw(link.b.get(), window, &bind), "ibv_bind_mw");
    return link.b.sent().status;
  }

  std::uint32_t bind_type_2(ibv_mw* window, const ibv_mw_bind_info& info) {
    const std::uint32_t rkey = ibv_inc_rkey(window->rkey);
    link.b.post(Request::bind(window, rkey, info));
    const ibv_wc wc = link.b.sent();
    EXPECT_EQ(wc.status, IBV_WC_SUCCESS);
    EXPECT_EQ(wc.opcode, IBV_WC_BIND_MW);
    return rkey;
  }

  ibv_wc_status write(Qp& qp, std::uint32_t rkey, std::size_t length = kLength) {
    return qp.run(Request::write({source.sge(0, length)}, {range().addr, rkey}));
  }

  ibv_wc_status write_from_another_qp(std::uint32_t rkey, std::size_t length = kLength) {
    Connection other(a, b);
    return write(other.a, rkey, length);
  }

  Connection link{a, b};
};

TEST_F(Windows, Type1GrantsItsRangeAndRightsToAnyQp) {
  const auto window = make(IBV_MW_TYPE_1);
  EXPECT_EQ(write_from_another_qp(window->rkey), IBV_WC_REM_ACCESS_ERR);
  ASSERT_EQ(bind_type_1(window.get(), range()), IBV_WC_SUCCESS);
  EXPECT_EQ(write_from_another_qp(window->rkey, kLength + 1), IBV_WC_REM_ACCESS_ERR);
  EXPECT_TRUE(is_clear(target));
  EXPECT_EQ(write_from_another_qp(window->rkey), IBV_WC_SUCCESS);
  EXPECT_TRUE(target.copy(kStart, kLength) == source.copy(0, kLength));
  EXPECT_EQ(link.a.run(Request::read({source.sge(0, 1)}, {range().addr, window->rkey})),
            IBV_WC_REM_ACCESS_ERR);
}

TEST_F(Windows, Type1LosesItsKeyWhenBoundAgain) {
  const auto window = make(IBV_MW_TYPE_1);
  ASSERT_EQ(bind_type_1(window.get(), range()), IBV_WC_SUCCESS);
  const std::uint32_t first = window->rkey;
  ASSERT_EQ(bind_type_1(window.get(), range()), IBV_WC_SUCCESS);
  EXPECT_EQ(write_from_another_qp(first), IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(write(link.a, window->rkey), IBV_WC_SUCCESS);
  ASSERT_EQ(bind_type_1(window.get(), {}), IBV_WC_SUCCESS);
  EXPECT_EQ(write(link.a, window->rkey), IBV_WC_REM_ACCESS_ERR);
}

TEST_F(Windows, Type2ServesOnlyItsQpUntilInvalidated) {
  const auto window = make(IBV_MW_TYPE_2);
  const std::uint32_t rkey = bind_type_2(window.get(), range());
  EXPECT_EQ(write_from_another_qp(rkey), IBV_WC_REM_ACCESS_ERR);
  EXPECT_EQ(write(link.a, rkey), IBV_WC_SUCCESS);
  EXPECT_EQ(link.b.run(Request::invalidate(rkey)), IBV_WC_SUCCESS);
  EXPECT_EQ(write(link.a, rkey), IBV_WC_REM_ACCESS_ERR);
}

// The SEND cannot complete without a receive.
TEST_F(Windows, Type2IsInvalidatedWithoutWaitingUnlessFenced) {
  for (const unsigned flags : {0U, unsigned{IBV_SEND_FENCE}}) {
    const auto window = make(IBV_MW_TYPE_2);
    const std::uint32_t rkey = bind_type_2(window.get(), range());
    const Buffer flag(a, 8, kAllAccess | IBV_ACCESS_RELAXED_ORDERING);
    const Buffer one(b, 8);
    one.bytes[0] = 1;
    link.b.post(Request::send({}).unsignalled());
    link.b.post(Request::invalidate(rkey).with(flags));
    link.b.post(Request::write({one.whole()}, flag.remote()));
    if (flags)
      linger();
    else
      wait_until("the WRITE behind it", [&] { return flag.word(0) != 0; });
    EXPECT_EQ(flag.word(0), flags ? 0U : 1U);
    EXPECT_FALSE(try_completion(link.b.get()->send_cq));
    link.a.post_receive({});
    for (const auto opcode : {IBV_WC_LOCAL_INV, IBV_WC_RDMA_WRITE})
      EXPECT_EQ(link.b.sent().opcode, opcode);
  }
}

TEST_F(Windows, Type2IsInvalidatedByThePeerAfterItsWrites) {
  const auto window = make(IBV_MW_TYPE_2);
  const std::uint32_t rkey = bind_type_2(window.get(), range(IBV_ACCESS_REMOTE_WRITE));
  link.b.post_receive({});
  link.a.post(Request::write({source.sge(0, kLength)}, {range().addr, rkey}).unsignalled());
  link.a.post(Request::send({}).invalidating(rkey));
  const ibv_wc wc = link.b.received();
  EXPECT_TRUE(target.copy(kStart, kLength) == source.copy(0, kLength));
  EXPECT_EQ(wc.wc_flags, IBV_WC_WITH_INV);
  EXPECT_EQ(wc.invalidated_rkey, rkey);
  EXPECT_EQ(link.a.sent().status, IBV_WC_SUCCESS);
  EXPECT_EQ(write(link.a, rkey), IBV_WC_REM_ACCESS_ERR);
}

TEST_F(Windows, Type2CanBeZeroBased) {
  const auto window = make(IBV_MW_TYPE_2);
  const std::uint32_t rkey =
      bind_type_2(window.get(), range(IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_ZERO_BASED));
  ASSERT_EQ(link.a.run(Request::write({source.sge(0, 50)}, {7, rkey})), IBV_WC_SUCCESS);
  EXPECT_TRUE(target.copy(kStart + 7, 50) == source.copy(0, 50));
}

TEST_F(Windows, BadBindsFail) {
  const Buffer unbindable(b, kBytes, kAllAccess & ~IBV_ACCESS_MW_BIND);
  const ibv_mw_bind_info no_right{unbindable.mr.get(), unbindable.remote().addr, 8};
  const ibv_mw_bind_info too_long{target.mr.get(), target.remote(1).addr, kBytes};
  const auto window = make(IBV_MW_TYPE_2);
  for (const ibv_mw_bind_info& info : {no_right, too_long}) {
    EXPECT_EQ(Connection(a, b).b.run(Request::bind(window.get(), ibv_inc_rkey(window->rkey), info)),
              IBV_WC_MW_BIND_ERR);
  }
  const std::uint32_t rkey = bind_type_2(window.get(), range());
  EXPECT_EQ(link.b.run(Request::bind(window.get(), ibv_inc_rkey(rkey), range())),
            IBV_WC_MW_BIND_ERR);
}

TEST_F(Windows, KeepTheirRegionRegistered) {
  auto window = make(IBV_MW_TYPE_1);
  ASSERT_EQ(bind_type_1(window.get(), range()), IBV_WC_SUCCESS);
  ibv_mr* region = target.mr.release();
  ASSERT_EQ(ibv_dereg_mr(region), EBUSY);
  window.reset();
  EXPECT_EQ(ibv_dereg_mr(region), 0);
}

// Runs `body` in a child, whose failed assertions are printed and fail this test too.
void in_child(const std::function<void()>& body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    EXPECT_NO_THROW(body());
    std::fflush(stdout);
    _exit(testing::Test::HasFailure());
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

void become_nobody(rlim_t locked_bytes) {
  const rlimit limit{locked_bytes, locked_bytes};
  check(setrlimit(RLIMIT_MEMLOCK, &limit) || setuid(65534) ? errno : 0, "giving up privileges");
}

long pinned_kib() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmPin:") continue;
  long kib = -1;
  status >> kib;
  return kib;
}

using Processes = TwoHosts;

TEST_F(Processes, NeedNoPrivilege) {
  in_child([] {
    become_nobody(kMiB);
    const Host own_a(port_from("VERBS_A"));
    const Host own_b(port_from("VERBS_B"));
    Buffer from(own_a, kBytes);
    const Buffer to(own_b, kBytes);
    from.randomize(3);
    EXPECT_EQ(Connection(own_a, own_b).a.run(Request::write({from.whole()}, to.remote())),
              IBV_WC_SUCCESS);
    EXPECT_TRUE(to.copy() == from.copy());
  });
}

TEST_F(Processes, AreHeldToTheirLockedMemoryLimit) {
  in_child([] {
    become_nobody(kMiB);
    const Host host(port_from("VERBS_A"));
    const Memory memory(kMiB + 1);
    const auto pin = [&](std::size_t bytes) {
      return ibv_reg_mr(host.pd.get(), memory.bytes.data(), bytes, kAllAccess);
    };
    EXPECT_EQ(refusal(pin(kMiB + 1)), ENOMEM);
    EXPECT_EQ(pinned_kib(), 0);
    auto whole = own(pin(kMiB), "ibv_reg_mr");
    EXPECT_EQ(pinned_kib(), 1024);
    EXPECT_EQ(refusal(pin(1)), ENOMEM);
    whole.reset();
    EXPECT_EQ(pinned_kib(), 0);
  });
}

// A copy on write must not leave the device with the pages that the child now has.
TEST_F(Processes, KeepTheirRegionsAcrossFork) {
  Connection link(a, b);
  expect_working(link.a);
  int gate[2];
  ASSERT_EQ(pipe(gate), 0);
  const pid_t child = fork();
  if (child == 0) {
    close(gate[1]);
    char byte;
    _exit(read(gate[0], &byte, 1) != 0 || !is_clear(target));
  }
  source.randomize(4);
  std::ranges::fill(target.bytes, 1);
  EXPECT_EQ(link.a.run(Request::write({source.whole()}, target.remote())), IBV_WC_SUCCESS);
  EXPECT_TRUE(target.copy() == source.copy());
  close(gate[0]);
  close(gate[1]);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  expect_working(link.a);
}

}  // namespace
}  // namespace verbs
