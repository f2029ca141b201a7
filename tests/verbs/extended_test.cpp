// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The extended interfaces of libibverbs, and the provider's own.
#include <arpa/inet.h>
#include <infiniband/sdrdv.h>

#include "verbs/fixture.h"

namespace verbs {
namespace {

class Batches : public TwoHosts {
 protected:
  static constexpr std::uint64_t kOps =
      IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_READ |
      IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD |
      IBV_QP_EX_WITH_ATOMIC_WRITE;

  void start() {
    ibv_wr_start(qp);
    qp->wr_flags = IBV_SEND_SIGNALED;
  }

  void set_sge(const ibv_sge& sge) { ibv_wr_set_sge(qp, sge.lkey, sge.addr, sge.length); }

  void add_write() {
    ibv_wr_rdma_write(qp, target.mr->rkey, target.remote().addr);
    set_sge(source.whole());
  }

  void expect_nothing_was_posted() {
    link.a.post(Request::write({}, {}).id(77));
    EXPECT_EQ(link.a.sent().wr_id, 77U);
    EXPECT_TRUE(is_clear(target));
  }

  Connection link{a, b, {.send_ops = kOps}};
  ibv_qp_ex* const qp = ibv_qp_to_qp_ex(link.a.get());
};

TEST_F(Batches, RunEachKindOfRequestInOrder) {
  const Buffer results(a, 24);
  const Remote word = target.remote();
  const std::uint64_t forty = 40;
  char hello[] = "hello";
  const ibv_data_buf parts[] = {{hello, 2}, {hello + 2, 3}};
  link.b.post_receive({target.sge(8, 5)});
  start();
  ibv_wr_atomic_write(qp, word.rkey, word.addr, &forty);
  ibv_wr_atomic_fetch_add(qp, word.rkey, word.addr, 2);
  set_sge(results.sge(0, 8));
  ibv_wr_atomic_cmp_swp(qp, word.rkey, word.addr, 42, 50);
  set_sge(results.sge(8, 8));
  ibv_wr_rdma_read(qp, word.rkey, word.addr);
  set_sge(results.sge(16, 8));
  ibv_wr_send_imm(qp, htonl(5));
  ibv_wr_set_inline_data_list(qp, 2, parts);
  ASSERT_EQ(ibv_wr_complete(qp), 0);

  for (const ibv_wc_opcode opcode :
       {IBV_WC_ATOMIC_WRITE, IBV_WC_FETCH_ADD, IBV_WC_COMP_SWAP, IBV_WC_RDMA_READ, IBV_WC_SEND}) {
    const ibv_wc wc = link.a.sent();
    EXPECT_EQ(wc.status, IBV_WC_SUCCESS);
    EXPECT_EQ(wc.opcode, opcode);
  }
  EXPECT_EQ(results.word(0), 40U);
  EXPECT_EQ(results.word(8), 42U);
  EXPECT_EQ(results.word(16), 50U);
  EXPECT_EQ(ntohl(link.b.received().imm_data), 5U);
  EXPECT_EQ(target.copy(8, 5), Bytes(hello, hello + 5));
}

TEST_F(Batches, CanBeAborted) {
  start();
  add_write();
  ibv_wr_abort(qp);
  expect_nothing_was_posted();
}

TEST_F(Batches, FailAsAWhole) {
  start();
  for (std::uint32_t i = 0; i <= link.a.capacity().max_send_wr; ++i) add_write();
  EXPECT_EQ(ibv_wr_complete(qp), ENOMEM);

  start();
  add_write();
  ibv_wr_send_imm(qp, 0);
  ibv_wr_set_inline_data(qp, source.bytes.data(), link.a.capacity().max_inline_data + 1);
  add_write();
  EXPECT_EQ(ibv_wr_complete(qp), EINVAL);
  expect_nothing_was_posted();
}

TEST_F(Batches, AreOnlyForQpsThatAskForWhatTheyCanDo) {
  EXPECT_EQ(ibv_qp_to_qp_ex(Qp(a).get()), nullptr);
  EXPECT_THROW(Qp(a, {.send_ops = IBV_QP_EX_WITH_TSO}), std::system_error);
  EXPECT_THROW(Qp(a, {.type = IBV_QPT_UC, .send_ops = IBV_QP_EX_WITH_RDMA_READ}),
               std::system_error);
}

using Extended = TwoHosts;

TEST_F(Extended, CompletionsCarryTheDeviceClock) {
  const auto device_clock = [&] {
    ibv_values_ex values{.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};
    check(ibv_query_rt_values_ex(b.context.get(), &values), "ibv_query_rt_values_ex");
    return static_cast<std::uint64_t>(values.raw_clock.tv_nsec);
  };
  ibv_device_attr_ex device;
  ASSERT_EQ(ibv_query_device_ex(b.context.get(), nullptr, &device), 0);
  EXPECT_EQ(device.hca_core_clock, 1'000'000U);
  EXPECT_EQ(device.completion_timestamp_mask, ~0ULL);

  ibv_cq_init_attr_ex attr{.cqe = 4,
                           .wc_flags = IBV_WC_EX_WITH_BYTE_LEN | IBV_WC_EX_WITH_QP_NUM |
                                       IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
                                       IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK};
  const auto cq = own(ibv_create_cq_ex(b.context.get(), &attr), "ibv_create_cq_ex");
  Connection link(a, b, {}, {.recv_cq = ibv_cq_ex_to_cq(cq.get())});
  ibv_poll_cq_attr poll{};
  EXPECT_EQ(ibv_start_poll(cq.get(), &poll), ENOENT);

  std::uint64_t marks[3] = {device_clock()};
  for (std::uint64_t id = 1; id <= 2; ++id) {
    link.b.post_receive({target.whole()}, id);
    ASSERT_EQ(link.a.run(Request::send({source.sge(0, id)})), IBV_WC_SUCCESS);
    marks[id] = device_clock();
  }
  for (std::uint64_t id = 1; id <= 2; ++id) {
    ASSERT_EQ(id == 1 ? ibv_start_poll(cq.get(), &poll) : ibv_next_poll(cq.get()), 0);
    EXPECT_EQ(cq->wr_id, id);
    EXPECT_EQ(ibv_wc_read_opcode(cq.get()), IBV_WC_RECV);
    EXPECT_EQ(ibv_wc_read_byte_len(cq.get()), id);
    EXPECT_EQ(ibv_wc_read_qp_num(cq.get()), link.b.number());
    EXPECT_GT(ibv_wc_read_completion_ts(cq.get()), marks[id - 1]);
    EXPECT_LT(ibv_wc_read_completion_ts(cq.get()), marks[id]);
    EXPECT_NEAR(ibv_wc_read_completion_wallclock_ns(cq.get()) / 1e9, std::time(nullptr), 600);
  }
  EXPECT_EQ(ibv_next_poll(cq.get()), ENOENT);
  ibv_end_poll(cq.get());
}

TEST_F(Extended, ParentDomainsShareTheirDomainAndHoldIt) {
  ibv_td_init_attr thread_attr{};
  const auto thread = own(ibv_alloc_td(a.context.get(), &thread_attr), "ibv_alloc_td");
  ibv_parent_domain_init_attr attr{.pd = a.pd.get(), .td = thread.get()};
  const auto parent = own(ibv_alloc_parent_domain(a.context.get(), &attr), "parent domain");
  Connection link(a, b, {.pd = parent.get()}, {});
  expect_working(link.a);
  EXPECT_EQ(ibv_dealloc_td(thread.get()), EBUSY);
  attr.pd = b.pd.get();
  EXPECT_EQ(refusal(ibv_alloc_parent_domain(a.context.get(), &attr)), EINVAL);
}

TEST_F(Extended, OnlyAlignedUnitsOfWritesArePromisedInOrder) {
  constexpr int kReturnCaps = 1, kAligned128Bytes = 2;
  const Connection link(a, b);
  for (const ibv_wr_opcode opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
    EXPECT_EQ(ibv_query_qp_data_in_order(link.b.get(), opcode, 0), 0);
    EXPECT_EQ(ibv_query_qp_data_in_order(link.b.get(), opcode, kReturnCaps),
              opcode == IBV_WR_RDMA_WRITE ? kAligned128Bytes : 0);
  }
}

// NCCL flushes with such a READ.
TEST_F(Extended, AQpCanBeItsOwnPeer) {
  const Buffer copy(a, kBytes);
  Qp qp(a);
  qp.connect(qp);
  EXPECT_EQ(qp.run(Request::read({copy.whole()}, source.remote())), IBV_WC_SUCCESS);
  EXPECT_TRUE(copy.copy() == source.copy());
}

class DirectVerbs : public TwoHosts {
 protected:
  std::uint64_t counter(std::string_view name) {
    std::size_t count = 0;
    check(sdrdv_query_counters(a.context.get(), nullptr, &count), "sdrdv_query_counters");
    std::vector<sdrdv_counter> all(count);
    check(sdrdv_query_counters(a.context.get(), all.data(), &count), "sdrdv_query_counters");
    for (const sdrdv_counter& one : all) {
      if (one.name == name) return one.value;
    }
    throw std::runtime_error("no counter " + std::string(name));
  }

  static sdrdv_path path(const Qp& qp) {
    sdrdv_path state;
    check(sdrdv_query_qp_path(qp.get(), &state, sizeof(state)), "sdrdv_query_qp_path");
    return state;
  }

  void write_all(Qp& qp) {
    ASSERT_EQ(qp.run(Request::write({source.whole()}, target.remote())), IBV_WC_SUCCESS);
  }

  Connection link{a, b};
};

TEST_F(DirectVerbs, CountersFollowTraffic) {
  EXPECT_TRUE(sdrdv_is_supported(a.context->device));
  const std::uint64_t before = counter("port_xmit_data");
  write_all(link.a);
  EXPECT_GE(4 * (counter("port_xmit_data") - before), kBytes);

  sdrdv_counter two[2] = {};
  std::size_t count = 1;
  ASSERT_EQ(sdrdv_query_counters(a.context.get(), two, &count), 0);
  EXPECT_GT(count, 2U);
  EXPECT_STRNE(two[0].name, "");
  EXPECT_STREQ(two[1].name, "");
}

TEST_F(DirectVerbs, PathShowsOnlyWhileConnected) {
  write_all(link.a);
  wait_until("a round trip", [&] { return path(link.a).rtt_ns > 0; });
  const sdrdv_path state = path(link.a);
  EXPECT_TRUE(state.connected);
  EXPECT_GE(state.rtt_ns, state.min_rtt_ns);
  EXPECT_GT(state.max_packet, 1000U);
  EXPECT_GT(state.window_bytes, 0U);
  link.a.move(IBV_QPS_RESET);
  EXPECT_FALSE(path(link.a).connected);
}

TEST_F(DirectVerbs, LimitIsTheBudgetOnlyWhileTheQpWaitsForIt) {
  const Buffer from(a, 16 * kMiB), to(b, from.bytes.size());
  Connection other{a, b};
  link.a.post(Request::send({from.whole()}));
  wait_until("the budget", [&] { return path(link.a).limit == SDRDV_LIMIT_BUDGET; });
  // These share the flow, which then last stopped for another reason.
  for (int i = 0; i < 4; ++i) write_all(other.a);
  wait_until("the budget again", [&] { return path(link.a).limit == SDRDV_LIMIT_BUDGET; });
  EXPECT_NE(path(other.a).limit, SDRDV_LIMIT_BUDGET);

  link.b.post_receive({to.whole()});
  EXPECT_EQ(link.a.sent().status, IBV_WC_SUCCESS);
  wait_until("no limit", [&] { return path(link.a).limit == SDRDV_LIMIT_APPLICATION; });
}

TEST_F(DirectVerbs, CodingIsChosenForEachQp) {
  EXPECT_EQ(path(link.a).coding, SDRDV_CODING_AUTO);
  ASSERT_EQ(sdrdv_set_qp_coding(link.a.get(), SDRDV_CODING_NEVER), 0);
  write_all(link.a);
  const std::uint64_t before = counter("ec_data_bytes");
  write_all(link.a);
  EXPECT_LT(counter("ec_data_bytes") - before, kBytes);

  ASSERT_EQ(sdrdv_set_qp_coding(link.a.get(), SDRDV_CODING_ALWAYS), 0);
  EXPECT_EQ(path(link.a).coding, SDRDV_CODING_ALWAYS);
  write_all(link.a);
  wait_until("coded bytes", [&] { return counter("ec_data_bytes") - before >= kBytes; });
}

TEST_F(DirectVerbs, BadArgumentsAreRefused) {
  EXPECT_EQ(sdrdv_set_qp_coding(link.a.get(), static_cast<sdrdv_coding>(3)), EINVAL);
  EXPECT_EQ(sdrdv_set_qp_coding(Qp(a, {.type = IBV_QPT_UD}).get(), SDRDV_CODING_NEVER), EOPNOTSUPP);
}

}  // namespace
}  // namespace verbs
