// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Regions in dma-bufs, and regions that a DMA engine writes to. Each suite needs its own set-up:
// see tests/guest/offloads.sh.
#include <fcntl.h>
#include <linux/udmabuf.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <future>

#include "verbs/fixture.h"

namespace verbs {
namespace {

class OffloadDmabuf : public TwoHosts {
 protected:
  OffloadDmabuf() {
    check(ftruncate(memory_fd, kBytes) || fcntl(memory_fd, F_ADD_SEALS, F_SEAL_SHRINK) ? errno : 0,
          "sealing a memfd");
    const int device = open("/dev/udmabuf", O_RDWR);
    udmabuf_create request{.memfd = static_cast<std::uint32_t>(memory_fd), .size = kBytes};
    dmabuf_fd = ioctl(device, UDMABUF_CREATE, &request);
    check(dmabuf_fd < 0 ? errno : 0, "UDMABUF_CREATE");
    close(device);
  }
  ~OffloadDmabuf() override {
    close(dmabuf_fd);
    close(memory_fd);
  }

  ibv_mr* try_register(std::size_t offset, std::size_t length, int fd) const {
    return ibv_reg_dmabuf_mr(b.pd.get(), offset, length, kIova + offset, fd,
                             IBV_ACCESS_LOCAL_WRITE | kRemoteAccess);
  }

  static constexpr std::uint64_t kIova = 0x70000000;
  int memory_fd = memfd_create("dmabuf", MFD_ALLOW_SEALING);
  int dmabuf_fd = -1;
};

TEST_F(OffloadDmabuf, IsWrittenAndReadAfterItsDescriptorIsClosed) {
  constexpr std::size_t kOffset = 100, kLength = 20000;
  const auto mr = own(try_register(kOffset, kLength, dmabuf_fd), "ibv_reg_dmabuf_mr");
  close(std::exchange(dmabuf_fd, -1));
  const Remote start{kIova + kOffset, mr->rkey};
  const Buffer echo(a, kLength);
  Connection link(a, b);
  ASSERT_EQ(link.a.run(Request::write({source.sge(0, kLength)}, start)), IBV_WC_SUCCESS);
  ASSERT_EQ(link.a.run(Request::read({echo.whole()}, start)), IBV_WC_SUCCESS);
  EXPECT_TRUE(echo.copy() == source.copy(0, kLength));

  Bytes found(kBytes), wanted(kBytes);
  std::copy_n(source.bytes.begin(), kLength, wanted.begin() + kOffset);
  ASSERT_EQ(pread(memory_fd, found.data(), kBytes, 0), kBytes);
  EXPECT_TRUE(found == wanted);
  EXPECT_EQ(link.a.run(Request::write({source.sge(0, kLength + 1)}, start)), IBV_WC_REM_ACCESS_ERR);
}

TEST_F(OffloadDmabuf, BadRangesAndOtherFilesAreRefused) {
  EXPECT_EQ(refusal(try_register(1, kBytes, dmabuf_fd)), EINVAL);
  EXPECT_EQ(refusal(try_register(0, kBytes, memory_fd)), EINVAL);
  EXPECT_EQ(refusal(try_register(0, kBytes, -1)), EBADF);
}

// Each case starts with a SEND that the stalled engine has begun to place.
class OffloadStall : public TwoHosts {
 protected:
  static std::string parameter(const char* name) {
    return std::string("/sys/module/sdr_test_dma/parameters/") + name;
  }
  static void set_stalled(bool stalled) { std::ofstream(parameter("stalled")) << stalled; }
  static int in_flight() {
    int count = 0;
    std::ifstream(parameter("in_flight")) >> count;
    return count;
  }

  // The module finds the engine only once there is traffic, and not at once after it has stalled.
  OffloadStall() {
    set_stalled(true);
    wait_until("a copy by the engine", [&] {
      std::ranges::fill(target.bytes, 0);
      link.b.post_receive({target.whole()});
      link.a.post(Request::send({source.whole()}));
      wait_until("a SEND", [&] { return in_flight() || try_completion(link.a.get()->send_cq); });
      return in_flight() || link.b.received().status != IBV_WC_SUCCESS;
    });
  }
  ~OffloadStall() override { set_stalled(false); }

  // `action` must not end before the engine has, and nothing may land afterwards.
  void expect_to_wait(const std::function<void()>& action) {
    auto done = std::async(std::launch::async, [&] {
      action();
      return std::pair(in_flight(), target.copy());
    });
    linger();
    set_stalled(false);
    const auto [still_in_flight, image] = done.get();
    EXPECT_EQ(still_in_flight, 0);
    linger();
    EXPECT_TRUE(target.copy() == image);
  }

  Connection link{a, b};
};

TEST_F(OffloadStall, DeregistrationWaits) {
  expect_to_wait([&] { target.mr.reset(); });
}

TEST_F(OffloadStall, ResetWaits) {
  expect_to_wait([&] { link.b.move(IBV_QPS_RESET); });
}

TEST_F(OffloadStall, FlushWaits) {
  expect_to_wait([&] {
    link.b.move(IBV_QPS_ERR);
    EXPECT_EQ(link.b.received().status, IBV_WC_WR_FLUSH_ERR);
  });
}

TEST_F(OffloadStall, CompletionWaits) {
  expect_to_wait([&] { EXPECT_EQ(link.b.received().status, IBV_WC_SUCCESS); });
  EXPECT_TRUE(target.copy() == source.copy());
}

TEST_F(OffloadStall, RemovalLeavesTheWorkToTheCpu) {
  std::ofstream("/sys/bus/platform/drivers/sdr_test_dma/unbind") << "sdr_test_dma";
  EXPECT_EQ(link.b.received().status, IBV_WC_SUCCESS);
  EXPECT_TRUE(target.copy() == source.copy());
  std::ofstream("/sys/bus/platform/drivers/sdr_test_dma/bind") << "sdr_test_dma";
}

using OffloadTermination = OffloadStall;

TEST_F(OffloadTermination, LeavesTheWorkToTheCpu) {
  EXPECT_EQ(link.b.received().status, IBV_WC_SUCCESS);
  EXPECT_TRUE(target.copy() == source.copy());
  EXPECT_EQ(in_flight(), 0);
}

}  // namespace
}  // namespace verbs
