// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Each limit that the device advertises works, and one more is refused.
#include <algorithm>

#include "verbs/fixture.h"

namespace verbs {
namespace {

constexpr std::size_t kMaxMessage = std::size_t{1} << 31;

class Limits : public TwoHosts {
 protected:
  int try_qp(const ibv_qp_cap& cap) {
    ibv_qp_init_attr attr{
        .send_cq = cq.get(), .recv_cq = cq.get(), .cap = cap, .qp_type = IBV_QPT_RC};
    return refusal(ibv_create_qp(a.pd.get(), &attr));
  }

  int try_srq(std::uint32_t entries, std::uint32_t sges) {
    ibv_srq_init_attr attr{.attr = {entries, sges}};
    return refusal(ibv_create_srq(a.pd.get(), &attr));
  }

  const Owned<ibv_cq> cq = a.make_cq(1);
  const std::uint32_t max_wr = a.limits.max_qp_wr;
  const std::uint32_t max_sge = a.limits.max_sge;
};

TEST_F(Limits, AreSizedForLongPaths) {
  ibv_port_attr port;
  ASSERT_EQ(ibv_query_port(a.context.get(), 1, &port), 0);
  EXPECT_EQ(port.max_msg_sz, kMaxMessage);
  EXPECT_GE(a.limits.max_qp, 65536);
  EXPECT_GE(max_wr, 32768U);
  EXPECT_GE(max_sge, 32U);
  EXPECT_LE(a.limits.max_qp_rd_atom, 255) << "a connection request has eight bits for it";
}

TEST_F(Limits, QueueSizes) {
  EXPECT_EQ(try_qp({max_wr, max_wr, 1, 1}), 0);
  EXPECT_EQ(try_qp({0, 0, 0, 0}), 0);
  EXPECT_EQ(try_qp({max_wr + 1, 1, 1, 1}), EINVAL);
  EXPECT_EQ(try_qp({1, max_wr + 1, 1, 1}), EINVAL);
  EXPECT_EQ(try_qp({1, 1, max_sge + 1, 1}), EINVAL);
  EXPECT_EQ(try_qp({1, 1, 1, max_sge + 1}), EINVAL);
  EXPECT_EQ(try_srq(a.limits.max_srq_wr, 1), 0);
  EXPECT_EQ(try_srq(1, a.limits.max_srq_sge), 0);
  EXPECT_EQ(try_srq(a.limits.max_srq_wr + 1, 1), EINVAL);
  EXPECT_EQ(try_srq(1, a.limits.max_srq_sge + 1), EINVAL);
  EXPECT_EQ(refusal(ibv_create_cq(a.context.get(), a.limits.max_cqe + 1, nullptr, nullptr, 0)),
            EINVAL);
}

TEST_F(Limits, FullQueuesGiveEnomemAndThenDrain) {
  Connection link(a, b, {.cap = {max_wr, max_wr, 1, 1}});
  link.a.move(IBV_QPS_SQD);
  for (std::uint32_t id = 0; id < max_wr; ++id) {
    link.b.post_receive({}, id);
    link.a.post(Request::send({}).id(id));
  }
  EXPECT_EQ(link.b.try_post_receive({}), ENOMEM);
  EXPECT_EQ(link.a.try_post(Request::send({})), ENOMEM);

  link.a.move(IBV_QPS_RTS);
  for (std::uint32_t id = 0; id < max_wr; ++id) {
    for (const ibv_wc& wc : {link.a.sent(), link.b.received()}) {
      ASSERT_EQ(wc.status, IBV_WC_SUCCESS);
      ASSERT_EQ(wc.wr_id, id);
    }
  }
  expect_working(link.a);
}

TEST_F(Limits, AListStopsAtItsFirstBadRequest) {
  Connection link(a, b);
  Sges too_many(link.a.capacity().max_send_sge + 1, source.sge(0, 1));
  ibv_send_wr list[3];
  for (std::uint64_t id = 0; id < 3; ++id) {
    list[id] = Request::write({}, {}).id(id).wr;
    list[id].next = id < 2 ? &list[id + 1] : nullptr;
  }
  list[1].sg_list = too_many.data();
  list[1].num_sge = static_cast<int>(too_many.size());
  ibv_send_wr* bad = nullptr;
  EXPECT_EQ(ibv_post_send(link.a.get(), list, &bad), EINVAL);
  EXPECT_EQ(bad, &list[1]);
  link.a.post(Request::write({}, {}).id(9));
  EXPECT_EQ(link.a.sent().wr_id, 0U);
  EXPECT_EQ(link.a.sent().wr_id, 9U);
}

TEST_F(Limits, ScatterAndGatherEntries) {
  Connection link(a, b, {.cap = {1, 1, max_sge, max_sge}});
  Sges from;
  Sges into;
  for (std::size_t i = 0; i < max_sge; ++i) {
    from.push_back(source.sge(i * 1001, 900 + i));
    into.push_back(target.sge(i * 1003, 900 + max_sge - 1 - i));
  }
  link.b.post_receive(into);
  ASSERT_EQ(link.a.run(Request::send(from)), IBV_WC_SUCCESS);
  EXPECT_EQ(link.b.received().status, IBV_WC_SUCCESS);
  EXPECT_TRUE(gather(into) == gather(from));

  ASSERT_EQ(a.limits.max_sge_rd, a.limits.max_sge);
  ASSERT_EQ(link.a.run(Request::read(from, target.remote())), IBV_WC_SUCCESS);
  EXPECT_TRUE(gather(from) == target.copy(0, gather(from).size()));

  from.push_back(from.back());
  into.push_back(into.back());
  EXPECT_EQ(link.a.try_post(Request::send(from)), EINVAL);
  EXPECT_EQ(link.b.try_post_receive(into), EINVAL);
}

// No attribute gives this limit, so it is found as libfabric finds it.
TEST_F(Limits, InlineData) {
  std::uint32_t most = 64;
  while (try_qp({1, 1, 1, 1, most + 1}) == 0 && most < kBytes) most *= 2;
  ASSERT_EQ(try_qp({1, 1, 1, 1, most + 1}), EINVAL);
  Connection link(a, b, {.cap = {1, 1, 1, 1, most}});
  ASSERT_EQ(link.a.capacity().max_inline_data, most);

  Bytes unregistered = source.copy(0, most + 1);
  const auto write = [&](std::uint32_t length) {
    const ibv_sge sge{reinterpret_cast<std::uintptr_t>(unregistered.data()), length};
    return link.a.try_post(Request::write({sge}, target.remote()).with(IBV_SEND_INLINE));
  };
  EXPECT_EQ(write(most + 1), EINVAL);
  ASSERT_EQ(write(most), 0);
  std::ranges::fill(unregistered, 0);
  EXPECT_EQ(link.a.sent().status, IBV_WC_SUCCESS);
  EXPECT_TRUE(target.copy(0, most) == source.copy(0, most));
}

TEST_F(Limits, MessageOneByteTooLong) {
  const Buffer big(a, kMaxMessage / max_sge + 1, 0);
  Sges sges(max_sge, big.sge(0, kMaxMessage / max_sge));
  sges.back() = big.whole();
  Connection link(a, b, {.cap = {1, 1, max_sge, 1}});
  EXPECT_EQ(link.a.run(Request::send(sges)), IBV_WC_LOC_LEN_ERR);
}

TEST_F(Limits, ReadsInFlight) {
  Connection link(a, b);
  link.a.move(IBV_QPS_SQD);
  const auto set = [&](int reads) {
    ibv_qp_attr attr{.qp_state = IBV_QPS_SQD, .max_rd_atomic = static_cast<std::uint8_t>(reads)};
    return ibv_modify_qp(link.a.get(), &attr, IBV_QP_STATE | IBV_QP_MAX_QP_RD_ATOMIC);
  };
  EXPECT_EQ(set(a.limits.max_qp_init_rd_atom), 0);
  if (a.limits.max_qp_init_rd_atom < 255) {
    EXPECT_EQ(set(a.limits.max_qp_init_rd_atom + 1), EINVAL);
  }
}

class LongLimits : public Limits {
 protected:
  // The fixture and the kernel's connection manager hold a few objects of their own.
  template <typename Make>
  void expect_capacity(int advertised, Make make) {
    constexpr int kTaken = 4;
    std::vector<Owned<std::remove_pointer_t<decltype(make())>>> made;
    while (std::ssize(made) <= advertised) {
      auto* object = make();
      if (!object) break;
      made.emplace_back(object);
    }
    EXPECT_EQ(errno, ENOMEM);
    EXPECT_LE(std::ssize(made), advertised);
    EXPECT_GE(std::ssize(made), advertised - kTaken);
    made.pop_back();
    EXPECT_EQ(refusal(make()), 0) << "a freed place can be used again";
  }
};

TEST_F(LongLimits, QueuePairs) {
  expect_capacity(a.limits.max_qp, [&] {
    ibv_qp_init_attr attr{
        .send_cq = cq.get(), .recv_cq = cq.get(), .cap = {1, 1, 1, 1}, .qp_type = IBV_QPT_RC};
    return ibv_create_qp(a.pd.get(), &attr);
  });
}

TEST_F(LongLimits, CompletionQueues) {
  EXPECT_GE(a.make_cq(a.limits.max_cqe)->cqe, a.limits.max_cqe);
  expect_capacity(a.limits.max_cq,
                  [&] { return ibv_create_cq(a.context.get(), 1, nullptr, nullptr, 0); });
}

TEST_F(LongLimits, SharedReceiveQueues) {
  expect_capacity(a.limits.max_srq, [&] {
    ibv_srq_init_attr attr{.attr = {1, 1}};
    return ibv_create_srq(a.pd.get(), &attr);
  });
}

TEST_F(LongLimits, Domains) {
  expect_capacity(a.limits.max_pd, [&] { return ibv_alloc_pd(a.context.get()); });
}

TEST_F(LongLimits, Regions) {
  expect_capacity(a.limits.max_mr,
                  [&] { return ibv_reg_mr(a.pd.get(), source.bytes.data(), 1, 0); });
}

TEST_F(LongLimits, Windows) {
  expect_capacity(a.limits.max_mw, [&] { return ibv_alloc_mw(a.pd.get(), IBV_MW_TYPE_2); });
}

TEST_F(LongLimits, AddressHandles) {
  ibv_ah_attr route = a.route_to(b.gid);
  expect_capacity(a.limits.max_ah, [&] { return ibv_create_ah(a.pd.get(), &route); });
}

// Every SGE names the same memory, so the two ends need little of it.
TEST_F(LongLimits, LargestMessage) {
  Buffer from(a, kMaxMessage / max_sge);
  const Buffer into(b, kMaxMessage / max_sge);
  const Buffer last(b, kMaxMessage / max_sge);
  from.randomize(2);
  Sges scatter(max_sge, into.whole());
  scatter.back() = last.whole();
  Connection link(a, b, {.cap = {1, 1, max_sge, max_sge}});
  link.b.post_receive(scatter);
  link.a.post(Request::send(Sges(max_sge, from.whole())));
  EXPECT_EQ(completion(link.a.get()->send_cq, 20 * kPatience).status, IBV_WC_SUCCESS);
  EXPECT_EQ(link.b.received().byte_len, kMaxMessage);
  EXPECT_TRUE(std::ranges::equal(into.bytes, from.bytes));
  EXPECT_TRUE(std::ranges::equal(last.bytes, from.bytes));
}

}  // namespace
}  // namespace verbs
