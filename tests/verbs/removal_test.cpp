// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A post that races with its device's removal either succeeds or has no completion.
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "verbs/fixture.h"
#include "verbs/lib/seccomp.h"

namespace verbs {
namespace {

// A post that has filled its ring, and is held at its doorbell.
class HeldPost {
 public:
  explicit HeldPost(const std::function<int()>& post) {
    std::thread([this, post] {
      // A signal, such as the SIGCHLD of a command, would end the hold.
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_BLOCK, &all, nullptr);
      listener_ = filter_system_calls(SECCOMP_RET_USER_NOTIF);
      result_ = post();
    }).detach();
    wait_until("the filter", [&] { return listener_ >= 0; });
    check(ioctl(listener_, SECCOMP_IOCTL_NOTIF_RECV, &doorbell_) ? errno : 0, "the doorbell");
  }

  int finish() {
    seccomp_notif_resp go_on{.id = doorbell_.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    check(ioctl(listener_, SECCOMP_IOCTL_NOTIF_SEND, &go_on) ? errno : 0, "letting it go");
    wait_until("the post", [&] { return result_ >= 0; });
    close(listener_);
    return result_;
  }

 private:
  std::atomic<int> listener_ = -1;
  std::atomic<int> result_ = -1;
  seccomp_notif doorbell_{};
};

using TeardownOfDevice = TwoHosts;

TEST_F(TeardownOfDevice, RequestIsFlushedOrRefusedButNeverBoth) {
  const auto srq = a.make_srq(8);
  Connection own(a, b);
  Connection shared(a, b, {.srq = srq.get()}, {});
  Connection failed(a, b);
  failed.a.move(IBV_QPS_ERR);
  // Each SEND waits at a, so that posting its receive takes a doorbell.
  for (Connection* link : {&own, &shared}) {
    link->b.post(Request::write({}, {}));
    link->b.post(Request::send({}));
    ASSERT_EQ(link->b.sent().status, IBV_WC_SUCCESS);
  }
  linger();
  const auto send = [&] { return own.a.try_post(Request::send({})); };
  const auto receive = [&] { return own.a.try_post_receive({}); };
  HeldPost held_send(send);
  HeldPost held_receive(receive);
  HeldPost held_failed([&] { return failed.a.try_post_receive({}); });
  HeldPost held_shared([&] { return try_post_receive(srq.get(), source.whole(), 0); });

  const std::string name = ibv_get_device_name(srq->context->device);
  ASSERT_EQ(std::system(("rdma link delete " + name).c_str()), 0);
  EXPECT_EQ(held_send.finish(), 0);
  EXPECT_EQ(held_receive.finish(), 0);
  EXPECT_EQ(held_failed.finish(), 0);
  EXPECT_EQ(held_shared.finish(), 0);
  EXPECT_EQ(send(), EIO);
  EXPECT_EQ(receive(), EIO);

  for (ibv_cq* cq : {own.a.get()->send_cq, failed.a.get()->recv_cq}) {
    EXPECT_EQ(try_completion(cq).value_or(ibv_wc{}).status, IBV_WC_WR_FLUSH_ERR);
    EXPECT_FALSE(try_completion(cq));
  }
  // If the removal is slow to begin, the peer's probe wakes the QP, and the SEND gets its receive.
  const auto taken = try_completion(own.a.get()->recv_cq);
  ASSERT_TRUE(taken);
  EXPECT_TRUE(taken->status == IBV_WC_WR_FLUSH_ERR || taken->status == IBV_WC_SUCCESS);
  EXPECT_FALSE(try_completion(own.a.get()->recv_cq));
}

}  // namespace
}  // namespace verbs
