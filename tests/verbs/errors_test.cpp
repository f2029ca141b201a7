// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Bad requests get the status that the verbs name, change no byte, and leave other QPs running.
#include <sys/utsname.h>

#include "verbs/fixture.h"

namespace verbs {
namespace {

class Refused : public TwoHosts {
 protected:
  void SetUp() override { original = source.copy(); }

  void TearDown() override {
    EXPECT_TRUE(is_clear(target));
    EXPECT_TRUE(source.copy() == original);
    expect_working(bystander.a);
  }

  // The request fails in its turn, and takes the QP and the requests after it along.
  void expect_status(Connection& link, Request request, ibv_wc_status status) {
    link.a.post(Request::write({}, {}).id(1));
    link.a.post(request.id(2).unsignalled());
    link.a.post(Request::write({source.whole()}, target.remote()).id(3).unsignalled());
    std::uint64_t id = 0;
    for (const ibv_wc_status wanted : {IBV_WC_SUCCESS, status, IBV_WC_WR_FLUSH_ERR}) {
      const ibv_wc wc = link.a.sent();
      EXPECT_EQ(wc.wr_id, ++id);
      EXPECT_EQ(wc.status, wanted) << "request " << id;
      EXPECT_EQ(wc.qp_num, link.a.number());
    }
    EXPECT_EQ(link.a.state(), IBV_QPS_ERR);
  }

  void expect_status(const Request& request, ibv_wc_status status) {
    Connection link(a, b);
    expect_status(link, request, status);
  }

  void expect_no_remote_access(Remote remote, ibv_wc_status status = IBV_WC_REM_ACCESS_ERR) {
    expect_status(Request::write({source.whole()}, remote), status);
    expect_status(Request::read({source.whole()}, remote), status);
  }

  Owned<ibv_mr> alias(const Buffer& buffer, ibv_pd* pd, unsigned access) {
    return own(ibv_reg_mr(pd, buffer.bytes.data(), buffer.bytes.size(), access), "ibv_reg_mr");
  }

  Remote through(const Owned<ibv_mr>& mr) const { return {target.remote().addr, mr->rkey}; }

  Connection bystander{a, b};
  Bytes original;
};

TEST_F(Refused, WrongRemoteKey) {
  const Remote wrong{target.remote().addr, target.mr->rkey ^ 1};
  expect_no_remote_access(wrong);
  expect_status(Request::fetch_add(source.sge(0, 8), wrong, 1), IBV_WC_REM_ACCESS_ERR);
}

TEST_F(Refused, KeyOfDeregisteredRegion) {
  const Remote stale = through(alias(target, b.pd.get(), kAllAccess));
  expect_no_remote_access(stale);
}

TEST_F(Refused, KeyOfAnotherDomain) {
  const auto pd = own(ibv_alloc_pd(b.context.get()), "ibv_alloc_pd");
  const auto mr = alias(target, pd.get(), kAllAccess);
  expect_no_remote_access(through(mr));
}

TEST_F(Refused, RangeOneBytePastEitherEnd) {
  expect_no_remote_access(target.remote(1));
  expect_no_remote_access({target.remote().addr - 1, target.mr->rkey});
}

TEST_F(Refused, RangeThatWraps) { expect_no_remote_access({~0ULL - 8, target.mr->rkey}); }

TEST_F(Refused, RightThatTheRegionLacks) {
  const auto without = [&](unsigned right) {
    return alias(target, b.pd.get(), kAllAccess & ~right);
  };
  const auto no_write = without(IBV_ACCESS_REMOTE_WRITE);
  const auto no_read = without(IBV_ACCESS_REMOTE_READ);
  const auto no_atomic = without(IBV_ACCESS_REMOTE_ATOMIC);
  expect_status(Request::write({source.whole()}, through(no_write)), IBV_WC_REM_ACCESS_ERR);
  expect_status(Request::read({source.whole()}, through(no_read)), IBV_WC_REM_ACCESS_ERR);
  expect_status(Request::fetch_add(source.sge(0, 8), through(no_atomic), 1), IBV_WC_REM_ACCESS_ERR);
}

// Devices differ on whether this is an invalid request or an access error.
TEST_F(Refused, RightThatTheQpLacks) {
  for (const Request& request : {Request::write({source.whole()}, target.remote()),
                                 Request::read({source.whole()}, target.remote()),
                                 Request::fetch_add(source.sge(0, 8), target.remote(), 1)}) {
    Connection link(a, b, {}, {.access = 0});
    const ibv_wc_status status = link.a.run(request);
    EXPECT_TRUE(status == IBV_WC_REM_INV_REQ_ERR || status == IBV_WC_REM_ACCESS_ERR) << status;
  }
}

TEST_F(Refused, UnalignedAtomic) {
  expect_status(Request::fetch_add(source.sge(0, 8), target.remote(4), 1), IBV_WC_REM_INV_REQ_ERR);
}

TEST_F(Refused, AtomicWithShortResult) {
  expect_status(Request::fetch_add(source.sge(0, 4), target.remote(), 1), IBV_WC_LOC_LEN_ERR);
}

TEST_F(Refused, WrongLocalKey) {
  ibv_sge wrong = source.whole();
  wrong.lkey ^= 1;
  expect_status(Request::write({wrong}, target.remote()), IBV_WC_LOC_PROT_ERR);
}

TEST_F(Refused, LocalRangePastTheEnd) {
  const Sges sges{source.sge(0, kBytes - 8), source.sge(kBytes - 7, 8)};
  expect_status(Request::write(sges, target.remote()), IBV_WC_LOC_PROT_ERR);
}

TEST_F(Refused, ReadIntoReadOnlyMemory) {
  const auto mr = alias(source, a.pd.get(), 0);
  Connection link(a, b);
  EXPECT_EQ(link.a.run(Request::read({{source.whole().addr, kBytes, mr->lkey}}, target.remote())),
            IBV_WC_LOC_PROT_ERR);
}

TEST_F(Refused, SendLongerThanItsReceive) {
  Connection link(a, b);
  link.b.post_receive({target.sge(0, kBytes - 1)});
  expect_status(link, Request::send({source.whole()}), IBV_WC_REM_INV_REQ_ERR);
  EXPECT_EQ(link.b.received().status, IBV_WC_LOC_LEN_ERR);
}

TEST_F(Refused, ReceiveWithWrongKey) {
  Connection link(a, b);
  ibv_sge wrong = target.whole();
  wrong.lkey ^= 1;
  link.b.post_receive({wrong});
  expect_status(link, Request::send({source.whole()}), IBV_WC_REM_OP_ERR);
  EXPECT_EQ(link.b.received().status, IBV_WC_LOC_PROT_ERR);
}

TEST_F(Refused, SharedReceiveWithKeyOfTheQpsDomain) {
  const auto srq = b.make_srq(1);
  const auto pd = own(ibv_alloc_pd(b.context.get()), "ibv_alloc_pd");
  const auto of_qp = alias(target, pd.get(), kAllAccess);
  const Buffer inbox(b, kBytes);
  for (const ibv_qp_type type : {IBV_QPT_RC, IBV_QPT_UD}) {
    ibv_ah_attr route = a.route_to(b.gid);
    const auto ah = own(ibv_create_ah(a.pd.get(), &route), "ibv_create_ah");
    Connection link(a, b, {.type = type}, {.type = type, .pd = pd.get(), .srq = srq.get()});
    const auto receive_into = [&](ibv_sge sge) {
      check(try_post_receive(srq.get(), sge, 0), "ibv_post_srq_recv");
      link.a.run(Request::send({source.sge(0, 100)}).to(ah.get(), link.b.number()));
      return link.b.received().status;
    };
    EXPECT_EQ(receive_into(inbox.whole()), IBV_WC_SUCCESS);
    EXPECT_EQ(receive_into({target.whole().addr, kBytes, of_qp->lkey}), IBV_WC_LOC_PROT_ERR);
  }
}

TEST_F(Refused, SendWithNoReceive) {
  for (const std::uint8_t retries : {0, 3}) {
    Connection link(a, b, {.rnr_retry = retries});
    expect_status(link, Request::send({source.whole()}), IBV_WC_RNR_RETRY_EXC_ERR);
  }
}

TEST_F(Refused, AccessErrorIsReportedAtTheResponder) {
  Connection link(a, b);
  expect_status(link, Request::write({source.whole()}, target.remote(1)), IBV_WC_REM_ACCESS_ERR);
  const ibv_async_event event = b.event();
  EXPECT_EQ(event.event_type, IBV_EVENT_QP_ACCESS_ERR);
  EXPECT_EQ(event.element.qp, link.b.get());
  EXPECT_EQ(link.b.state(), IBV_QPS_ERR);
}

TEST_F(Refused, SilentPeers) {
  Qp never_answered(a);
  const Qp never_ready(b);
  never_answered.connect(never_ready);
  Connection failed(a, b);
  expect_working(failed.a);
  failed.b.move(IBV_QPS_ERR);
  Qp orphan(a);
  {
    Qp destroyed(b);
    orphan.connect(destroyed);
    destroyed.connect(orphan);
    expect_working(orphan);
  }

  const auto qps = {&never_answered, &failed.a, &orphan};
  for (Qp* qp : qps) qp->post(Request::write({source.whole()}, target.remote()));
  for (Qp* qp : qps) EXPECT_EQ(qp->sent().status, IBV_WC_RETRY_EXC_ERR);
}

TEST_F(Refused, PostsInTheWrongState) {
  Qp qp(a);
  const Qp peer(b);
  const Request request = Request::write({source.whole()}, target.remote());
  EXPECT_EQ(qp.try_post_receive({}), EINVAL);
  EXPECT_EQ(qp.try_post(request), EINVAL);
  qp.to_init();
  EXPECT_EQ(qp.try_post_receive({}), 0);
  EXPECT_EQ(qp.try_post(request), EINVAL);
  qp.to_rtr(peer);
  EXPECT_EQ(qp.try_post(request), EINVAL);
}

TEST_F(Refused, TransitionsThatSkipAState) {
  Qp qp(a);
  EXPECT_THROW(qp.to_rts(), std::system_error);
  EXPECT_EQ(qp.try_move(IBV_QPS_SQD), EINVAL);
  qp.to_init();
  EXPECT_EQ(qp.try_move(IBV_QPS_RTR), EINVAL);
  EXPECT_EQ(qp.state(), IBV_QPS_INIT);
}

TEST_F(Refused, OpcodeThatTheQpTypeLacks) {
  Connection uc(a, b, {.type = IBV_QPT_UC});
  EXPECT_EQ(uc.a.try_post(Request::read({source.whole()}, target.remote())), EINVAL);
  Connection ud(a, b, {.type = IBV_QPT_UD});
  EXPECT_EQ(ud.a.try_post(Request::write({source.sge(0, 8)}, target.remote())), EINVAL);
  EXPECT_EQ(ud.a.try_post(Request::send({})), EINVAL) << "it has no address handle";
}

TEST_F(Refused, UnusableRoutes) {
  ibv_ah_attr route = a.route_to(b.gid);
  route.grh.sgid_index = 200;
  EXPECT_NE(refusal(ibv_create_ah(a.pd.get(), &route)), 0);
  route = a.route_to(b.gid);
  route.is_global = 0;
  EXPECT_EQ(refusal(ibv_create_ah(a.pd.get(), &route)), EINVAL);
}

TEST_F(Refused, DestroyingWhatIsInUse) {
  EXPECT_EQ(ibv_dealloc_pd(a.pd.get()), EBUSY);
  EXPECT_EQ(ibv_destroy_cq(bystander.a.get()->send_cq), EBUSY);
}

TEST_F(Refused, UnsupportedFeatures) {
  ibv_device_attr_ex attr;
  ASSERT_EQ(ibv_query_device_ex(a.context.get(), nullptr, &attr), 0);
  EXPECT_EQ(attr.odp_caps.general_caps, 0U);
  // The RDMA core refuses this before the driver sees it, and Linux 6.1 has another errno for it.
  utsname system;
  ASSERT_EQ(uname(&system), 0);
  EXPECT_EQ(refusal(ibv_reg_mr(a.pd.get(), source.bytes.data(), kBytes, IBV_ACCESS_ON_DEMAND)),
            std::string_view(system.release).starts_with("6.1.") ? EINVAL : EOPNOTSUPP);

  EXPECT_FALSE(attr.orig_attr.device_cap_flags & IBV_DEVICE_XRC);
  ibv_cq* cq = bystander.a.get()->send_cq;
  for (const ibv_qp_type type : {IBV_QPT_XRC_SEND, IBV_QPT_RAW_PACKET}) {
    ibv_qp_init_attr init{.send_cq = cq, .recv_cq = cq, .cap = {1, 1, 1, 1}, .qp_type = type};
    EXPECT_EQ(refusal(ibv_create_qp(a.pd.get(), &init)), EOPNOTSUPP);
  }

  ibv_cq_init_attr_ex tagged{.cqe = 1, .wc_flags = IBV_WC_EX_WITH_FLOW_TAG};
  EXPECT_EQ(refusal(ibv_create_cq_ex(a.context.get(), &tagged)), EOPNOTSUPP);
  // NCCL takes any other errno from this call as support for GPU memory.
  EXPECT_EQ(refusal(ibv_reg_dmabuf_mr(a.pd.get(), 0, 0, 0, -1, 0)), EOPNOTSUPP);
}

}  // namespace
}  // namespace verbs
