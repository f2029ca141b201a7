// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Completion queues, shared receive queues, QP states, and the events of all three.
#include <poll.h>

#include "verbs/fixture.h"

namespace verbs {
namespace {

class Completions : public TwoHosts {
 protected:
  // Returns once b has the completion.
  void deliver(Connection& link, std::uint64_t id, unsigned flags = 0) {
    link.b.post_receive({}, id);
    ASSERT_EQ(link.a.run(Request::send({}).with(flags)), IBV_WC_SUCCESS);
  }

  bool take_event(std::chrono::milliseconds wait) {
    pollfd ready{channel->fd, POLLIN};
    if (poll(&ready, 1, static_cast<int>(wait.count())) != 1) return false;
    ibv_cq* which;
    void* context;
    EXPECT_EQ(ibv_get_cq_event(channel.get(), &which, &context), 0);
    EXPECT_EQ(which, cq.get());
    ibv_ack_cq_events(which, 1);
    return true;
  }
  bool has_event() { return take_event(kPatience); }
  bool has_no_event() { return !take_event(std::chrono::milliseconds(100)); }

  const Owned<ibv_comp_channel> channel =
      own(ibv_create_comp_channel(b.context.get()), "ibv_create_comp_channel");
  const Owned<ibv_cq> cq = b.make_cq(4, channel.get());
  Connection link{a, b, {}, {.recv_cq = cq.get()}};
};

TEST_F(Completions, OneEventForEachArming) {
  deliver(link, 0);
  ASSERT_EQ(ibv_req_notify_cq(cq.get(), 0), 0);
  EXPECT_TRUE(has_no_event());
  deliver(link, 1);
  EXPECT_TRUE(has_event());
  deliver(link, 2);
  EXPECT_TRUE(has_no_event());
}

TEST_F(Completions, SolicitedOnlyWaitsForTheFlagOrAnError) {
  ASSERT_EQ(ibv_req_notify_cq(cq.get(), 1), 0);
  deliver(link, 0);
  EXPECT_TRUE(has_no_event());
  deliver(link, 1, IBV_SEND_SOLICITED);
  EXPECT_TRUE(has_event());
  ASSERT_EQ(ibv_req_notify_cq(cq.get(), 1), 0);
  link.b.post_receive({});
  link.b.move(IBV_QPS_ERR);
  EXPECT_TRUE(has_event());
}

TEST_F(Completions, NoWakeUpIsLost) {
  for (std::uint64_t id = 0; id < 300; ++id) {
    link.b.post_receive({}, id);
    link.a.post(Request::send({}));
    std::optional<ibv_wc> wc;
    while (ibv_req_notify_cq(cq.get(), 0), !(wc = try_completion(cq.get()))) {
      ASSERT_TRUE(has_event());
    }
    ASSERT_EQ(wc->wr_id, id);
    ASSERT_EQ(link.a.sent().status, IBV_WC_SUCCESS);
  }
}

TEST_F(Completions, ResizingKeepsEntriesAndArming) {
  for (std::uint64_t id = 0; id < 3; ++id) deliver(link, id);
  EXPECT_EQ(completion(cq.get()).wr_id, 0U);
  for (std::uint64_t id = 3; id < 5; ++id) deliver(link, id);
  EXPECT_EQ(ibv_resize_cq(cq.get(), 1), EINVAL);
  EXPECT_EQ(ibv_resize_cq(cq.get(), b.limits.max_cqe + 1), EINVAL);
  ASSERT_EQ(ibv_req_notify_cq(cq.get(), 0), 0);
  ASSERT_EQ(ibv_resize_cq(cq.get(), 100), 0);
  EXPECT_GE(cq->cqe, 100);
  for (std::uint64_t id = 5; id < 20; ++id) deliver(link, id);
  EXPECT_TRUE(has_event());
  for (std::uint64_t id = 1; id < 18; ++id) ASSERT_EQ(completion(cq.get()).wr_id, id);
  ASSERT_EQ(ibv_resize_cq(cq.get(), 2), 0);
  for (std::uint64_t id = 18; id < 20; ++id) ASSERT_EQ(completion(cq.get()).wr_id, id);
}

TEST_F(Completions, ResizingWhileAnotherThreadPolls) {
  ASSERT_EQ(ibv_resize_cq(cq.get(), 64), 0);
  const std::jthread resizer([&](const std::stop_token& stop) {
    for (int i = 0; !stop.stop_requested(); ++i) {
      EXPECT_EQ(ibv_resize_cq(cq.get(), 64 << i % 3), 0);
      pause_briefly();
    }
  });
  for (std::uint64_t first = 0; first < 160; first += 32) {
    for (std::uint64_t id = first; id < first + 32; ++id) {
      link.b.post_receive({}, id);
      link.a.post(Request::send({}));
    }
    for (std::uint64_t id = first; id < first + 32; ++id) {
      ASSERT_EQ(completion(cq.get()).wr_id, id);
      ASSERT_EQ(link.a.sent().status, IBV_WC_SUCCESS);
    }
  }
}

TEST_F(Completions, GoWithAQpThatIsResetOrDestroyed) {
  Connection reset(a, b, {}, {.recv_cq = cq.get()});
  {
    Connection destroyed(a, b, {}, {.recv_cq = cq.get()});
    deliver(link, 0);
    deliver(reset, 1);
    deliver(link, 2);
    deliver(destroyed, 3);
  }
  reset.b.move(IBV_QPS_RESET);
  deliver(link, 4);
  deliver(link, 5);
  for (const std::uint64_t id : {0, 2, 4, 5}) EXPECT_EQ(completion(cq.get()).wr_id, id);
  EXPECT_FALSE(try_completion(cq.get()));
}

TEST_F(Completions, OutliveTheirQpIfTheEnvironmentAsks) {
  for (const char* keep : {"0", "1"}) {
    ASSERT_EQ(setenv("SDR_KEEP_COMPLETIONS", keep, 1), 0);
    Connection destroyed(a, b, {}, {.recv_cq = cq.get()});
    deliver(destroyed, std::stoul(keep));
  }
  ASSERT_EQ(unsetenv("SDR_KEEP_COMPLETIONS"), 0);
  EXPECT_EQ(completion(cq.get()).wr_id, 1);
  EXPECT_FALSE(try_completion(cq.get()));
}

TEST_F(Completions, OverrunRaisesAnEvent) {
  for (int id = 0; id <= cq->cqe; ++id) {
    link.b.post_receive({}, id);
    link.a.post(Request::send({}));
  }
  const ibv_async_event event = b.event();
  EXPECT_EQ(event.event_type, IBV_EVENT_CQ_ERR);
  EXPECT_EQ(event.element.cq, cq.get());
}

TEST_F(Completions, SignalAllCoversUnsignalledRequests) {
  Connection loud(a, b, {.signal_all = true});
  EXPECT_EQ(loud.a.run(Request::write({}, {}).unsignalled()), IBV_WC_SUCCESS);
}

class SharedReceives : public TwoHosts {
 protected:
  void post(std::uint64_t id) {
    check(try_post_receive(srq.get(), target.sge(id * 100, 100), id), "ibv_post_srq_recv");
  }

  void expect_delivery(Connection& link, std::uint64_t id) {
    ASSERT_EQ(link.a.run(Request::send({source.sge(id * 100, 100)})), IBV_WC_SUCCESS);
    const ibv_wc wc = link.b.received();
    EXPECT_EQ(wc.wr_id, id);
    EXPECT_EQ(wc.qp_num, link.b.number());
    EXPECT_TRUE(target.copy(id * 100, 100) == source.copy(id * 100, 100));
  }

  int modify(ibv_srq_attr attr, int mask) { return ibv_modify_srq(srq.get(), &attr, mask); }

  ibv_srq_attr query() {
    ibv_srq_attr attr;
    check(ibv_query_srq(srq.get(), &attr), "ibv_query_srq");
    return attr;
  }

  const Owned<ibv_srq> srq = b.make_srq(8);
  Connection first{a, b, {}, {.srq = srq.get()}};
  Connection second{a, b, {}, {.srq = srq.get()}};
};

TEST_F(SharedReceives, ServeSeveralQpsInOrder) {
  for (std::uint64_t id = 0; id < 4; ++id) post(id);
  for (std::uint64_t id = 0; id < 4; ++id) expect_delivery(id % 2 ? first : second, id);
  EXPECT_EQ(first.b.try_post_receive({}), EINVAL);
  EXPECT_EQ(ibv_destroy_srq(srq.get()), EBUSY);
}

TEST_F(SharedReceives, WakeEveryWaitingQp) {
  for (Connection* link : {&first, &second}) link->a.post(Request::send({source.sge(0, 100)}));
  linger();
  post(0);
  post(1);
  for (Connection* link : {&first, &second}) EXPECT_EQ(link->a.sent().status, IBV_WC_SUCCESS);
}

TEST_F(SharedReceives, LimitFiresOnceBelowIt) {
  for (std::uint64_t id = 0; id < 5; ++id) post(id);
  EXPECT_EQ(modify({.srq_limit = query().max_wr + 1}, IBV_SRQ_LIMIT), EINVAL);
  ASSERT_EQ(modify({.srq_limit = 4}, IBV_SRQ_LIMIT), 0);
  EXPECT_EQ(query().srq_limit, 4U);
  expect_delivery(first, 0);
  EXPECT_FALSE(b.try_event());
  expect_delivery(first, 1);
  const ibv_async_event event = b.event();
  EXPECT_EQ(event.event_type, IBV_EVENT_SRQ_LIMIT_REACHED);
  EXPECT_EQ(event.element.srq, srq.get());
  EXPECT_EQ(query().srq_limit, 0U);
  expect_delivery(first, 2);
  EXPECT_FALSE(b.try_event());
}

TEST_F(SharedReceives, ResizingKeepsEntries) {
  ASSERT_TRUE(b.limits.device_cap_flags & IBV_DEVICE_SRQ_RESIZE);
  post(0);
  expect_delivery(first, 0);
  const std::uint64_t size = query().max_wr;
  for (std::uint64_t id = 1; id <= size; ++id) post(id);
  EXPECT_EQ(try_post_receive(srq.get(), target.whole(), 0), ENOMEM);
  EXPECT_EQ(modify({.max_wr = 2}, IBV_SRQ_MAX_WR), EINVAL);
  ASSERT_EQ(modify({.max_wr = 30}, IBV_SRQ_MAX_WR), 0);
  EXPECT_GE(query().max_wr, 30U);
  for (std::uint64_t id = size + 1; id <= 30; ++id) post(id);
  for (std::uint64_t id = 1; id <= 30; ++id) expect_delivery(second, id);
}

TEST_F(SharedReceives, OutliveAFailedQp) {
  post(0);
  first.b.move(IBV_QPS_ERR);
  const ibv_async_event event = b.event();
  EXPECT_EQ(event.event_type, IBV_EVENT_QP_LAST_WQE_REACHED);
  EXPECT_EQ(event.element.qp, first.b.get());
  expect_delivery(second, 0);
}

using States = TwoHosts;

TEST_F(States, FirstMessageInRtrEstablishesCommunication) {
  Qp active(a);
  Qp passive(b);
  active.connect(passive);
  passive.to_init();
  passive.to_rtr(active);
  expect_working(active);
  const ibv_async_event event = b.event();
  EXPECT_EQ(event.event_type, IBV_EVENT_COMM_EST);
  EXPECT_EQ(event.element.qp, passive.get());
}

TEST_F(States, RequestsWaitForAPeerThatIsNotReadyYet) {
  Qp early(a);
  Qp late(b);
  early.connect(late);
  early.post(Request::write({source.whole()}, target.remote()));
  linger();
  late.connect(early);
  EXPECT_EQ(early.sent().status, IBV_WC_SUCCESS);
  EXPECT_TRUE(target.copy() == source.copy());
}

TEST_F(States, DrainingFinishesWhatHasStartedAndHoldsTheRest) {
  Connection link(a, b);
  expect_working(link.a);
  link.a.post(Request::send({}).id(1));
  linger();
  ibv_qp_attr attr{.qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1};
  ASSERT_EQ(ibv_modify_qp(link.a.get(), &attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY), 0);
  link.a.post(Request::write({source.whole()}, target.remote()).id(2));
  linger();
  EXPECT_FALSE(a.try_event()) << "the SEND is still waiting for its receive";

  link.b.post_receive({});
  EXPECT_EQ(a.event().event_type, IBV_EVENT_SQ_DRAINED);
  EXPECT_EQ(link.a.sent().wr_id, 1U);
  EXPECT_EQ(link.b.run(Request::write({}, {})), IBV_WC_SUCCESS) << "a drained QP still responds";
  EXPECT_TRUE(is_clear(target));

  link.a.move(IBV_QPS_RTS);
  EXPECT_EQ(link.a.sent().wr_id, 2U);
  EXPECT_TRUE(target.copy() == source.copy());
}

TEST_F(States, ErrorFlushesOldAndNewRequestsInOrder) {
  Connection link(a, b);
  for (std::uint64_t id = 0; id < 6; ++id) {
    if (id == 3) link.a.move(IBV_QPS_ERR);
    link.a.post(Request::send({source.whole()}).id(id).unsignalled());
    link.a.post_receive({source.whole()}, id);
  }
  for (std::uint64_t id = 0; id < 6; ++id) {
    for (const ibv_wc& wc : {link.a.sent(), link.a.received()}) {
      EXPECT_EQ(wc.wr_id, id);
      EXPECT_EQ(wc.status, IBV_WC_WR_FLUSH_ERR);
    }
  }
}

TEST_F(States, ResetForgetsRequestsAndAllowsANewConnection) {
  Connection link(a, b);
  for (std::uint64_t round = 0; round < 3; ++round) {
    link.b.post_receive({target.whole()}, round);
    ASSERT_EQ(link.a.run(Request::send({source.whole()}).id(round)), IBV_WC_SUCCESS);
    EXPECT_EQ(link.b.received().wr_id, round);
    link.a.post_receive({}, 99);
    link.a.post(Request::send({source.sge(0, 1)}).id(99));
    link.a.move(IBV_QPS_RESET);
    link.b.move(IBV_QPS_RESET);
    link.a.connect(link.b);
    link.b.connect(link.a);
  }
  link.b.post_receive({target.whole()});
  linger();
  EXPECT_FALSE(try_completion(link.b.get()->recv_cq));
  EXPECT_FALSE(try_completion(link.a.get()->send_cq));
  EXPECT_FALSE(try_completion(link.a.get()->recv_cq));
}

TEST_F(States, AWaitingSendDoesNotStallOtherQps) {
  Connection stalled(a, b);
  Connection other(a, b);
  for (int i = 0; i < 32; ++i) stalled.a.post(Request::send({source.whole()}));
  linger();
  expect_working(other.a);
  for (int i = 0; i < 32; ++i) stalled.b.post_receive({target.whole()});
  for (int i = 0; i < 32; ++i) ASSERT_EQ(stalled.a.sent().status, IBV_WC_SUCCESS);
}

}  // namespace
}  // namespace verbs
