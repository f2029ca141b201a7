// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The data path stays out of the kernel unless the driver is parked.
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "verbs/fixture.h"
#include "verbs/lib/seccomp.h"

namespace verbs {
namespace {

std::atomic<int> trapped;

// How many system calls `body` tries. None of them takes effect.
int system_calls_of(const std::function<void()>& body) {
  std::signal(SIGSYS, [](int) { ++trapped; });
  int count = -1;
  std::thread([&] {
    filter_system_calls(SECCOMP_RET_TRAP);
    const int before = trapped;
    body();
    count = trapped - before;
  }).join();
  return count;
}

class SystemCalls : public TwoHosts {
 protected:
  SystemCalls() { expect_working(link.a); }

  Connection link{a, b};
};

TEST_F(SystemCalls, NoneToPollOrArm) {
  link.a.post(Request::write({}, {}));
  link.a.post(Request::write({source.sge(0, 8)}, target.remote()));
  ibv_cq* cq = link.a.get()->send_cq;
  EXPECT_EQ(system_calls_of([&] {
              ibv_req_notify_cq(cq, 0);
              ibv_wc wc;
              for (int polled = 0; polled < 2;) polled += ibv_poll_cq(cq, 1, &wc);
              ibv_poll_cq(cq, 1, &wc);
            }),
            0);
}

TEST_F(SystemCalls, NoneToPostAReceiveUnlessASendWaits) {
  const auto srq = b.make_srq(8);
  Connection shared(a, b, {}, {.srq = srq.get()});
  const auto post_both = [&] {
    link.b.try_post_receive({target.whole()});
    try_post_receive(srq.get(), target.whole(), 0);
  };
  const auto send_both = [&] {
    for (Qp* qp : {&link.a, &shared.a}) qp->post(Request::send({}));
  };
  const auto reap_both = [&] {
    for (Qp* qp : {&link.a, &shared.a}) ASSERT_EQ(qp->sent().status, IBV_WC_SUCCESS);
  };
  EXPECT_EQ(system_calls_of(post_both), 0);
  send_both();
  reap_both();
  EXPECT_EQ(system_calls_of(post_both), 0) << "an emptied queue needs no doorbell";
  send_both();
  reap_both();

  send_both();
  linger();
  post_both();
  reap_both();
  EXPECT_EQ(system_calls_of(post_both), 0) << "nor does one that has been waited for";
}

// The READ waits behind a SEND that has no receive, and the fenced WRITE waits for the READ.
TEST_F(SystemCalls, NoneToPostToABusySendQueue) {
  link.a.post(Request::send({}));
  link.a.post(Request::read({source.sge(0, 8)}, target.remote()));
  link.a.post(Request::write({}, {}).with(IBV_SEND_FENCE));
  linger();
  EXPECT_EQ(system_calls_of([&] {
              for (int i = 0; i < 10; ++i) link.a.try_post(Request::write({}, {}));
            }),
            0);
  link.b.post_receive({});
  for (int i = 0; i < 13; ++i) ASSERT_EQ(link.a.sent().status, IBV_WC_SUCCESS);
}

// The kernel then refuses the cheaper of the two doorbells.
TEST_F(SystemCalls, AProcessMayDropItsPrivilegesAndGoOnPosting) {
  const auto post_as_nobody = [&] {
    linger();
    std::_Exit(setuid(65534) == 0 && link.a.run(Request::write({}, {})) == IBV_WC_SUCCESS ? 0 : 1);
  };
  EXPECT_EXIT(post_as_nobody(), testing::ExitedWithCode(0), "");
}

TEST_F(SystemCalls, OneToPostAListToAnIdleSendQueue) {
  linger();
  ibv_send_wr second = Request::write({}, {}).wr;
  ibv_send_wr first = second;
  first.next = &second;
  ibv_send_wr* bad;
  EXPECT_EQ(system_calls_of([&] { ibv_post_send(link.a.get(), &first, &bad); }), 1);
}

}  // namespace
}  // namespace verbs
