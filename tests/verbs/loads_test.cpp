// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The most work that one call can ask of the driver. tests/guest/quantum.sh also times these.
#include <deque>
#include <map>

#include "verbs/fixture.h"

namespace verbs {
namespace {

using Loads = TwoHosts;

// A packet holds many of these messages, and each is scattered and gathered a byte at a time.
TEST_F(Loads, ShortMessagesInTheLongestLists) {
  constexpr std::uint32_t kMessages = 512, kSges = 32;
  const QpOptions options{.cap = {kMessages, kMessages, kSges, kSges}};
  Connection link(a, b, options);
  const auto list = [](const Buffer& buffer, std::size_t message) {
    Sges sges;
    for (std::size_t i = 0; i < kSges; ++i) sges.push_back(buffer.sge(message * kSges + i, 1));
    return sges;
  };
  for (const bool read : {false, true}) {
    source.randomize(1 + read);
    link.a.move(IBV_QPS_SQD);
    for (std::uint32_t i = 0; i < kMessages; ++i) {
      if (!read) link.b.post_receive(list(target, i));
      link.a.post(read ? Request::read(list(source, i), target.remote(std::size_t{i} * kSges))
                       : Request::send(list(source, i)));
    }
    link.a.move(IBV_QPS_RTS);
    for (std::uint32_t i = 0; i < kMessages; ++i) ASSERT_EQ(link.a.sent().status, IBV_WC_SUCCESS);
    EXPECT_EQ(target.copy(0, std::size_t{kMessages} * kSges),
              source.copy(0, std::size_t{kMessages} * kSges));
  }
}

TEST_F(Loads, FullQueuesAreFlushedIntoACqThatIsBeingResized) {
  constexpr std::uint32_t kQps = 3;
  const std::uint32_t depth = a.limits.max_qp_wr;
  const int entries = static_cast<int>(kQps * depth);
  const auto cq = a.make_cq(entries);
  std::deque<Qp> qps;
  for (std::uint32_t i = 0; i < kQps; ++i) {
    Qp& qp = qps.emplace_back(a, QpOptions{.cap = {1, depth, 1, 1}, .recv_cq = cq.get()});
    qp.to_init();
    for (std::uint32_t id = 0; id < depth; ++id) qp.post_receive({}, id);
    qp.move(IBV_QPS_ERR);
  }
  ASSERT_EQ(ibv_resize_cq(cq.get(), 2 * entries), 0);
  linger();
  ASSERT_EQ(ibv_resize_cq(cq.get(), entries), 0);
  std::map<std::uint32_t, std::uint64_t> next_id;
  for (int i = 0; i < entries; ++i) {
    const ibv_wc wc = completion(cq.get());
    ASSERT_EQ(wc.wr_id, next_id[wc.qp_num]++);
  }
}

TEST_F(Loads, AFullSrqIsResized) {
  constexpr std::uint32_t kEntries = 8192;
  const auto srq = b.make_srq(kEntries, 32);
  for (std::uint32_t id = 0; id < kEntries; ++id)
    ASSERT_EQ(try_post_receive(srq.get(), target.whole(), id), 0);
  ibv_srq_attr attr{.max_wr = 2 * kEntries};
  ASSERT_EQ(ibv_modify_srq(srq.get(), &attr, IBV_SRQ_MAX_WR), 0);

  const QpOptions options{.cap = {kEntries, kEntries, 1, 1}};
  const auto cq = b.make_cq(kEntries);
  Connection link(a, b, options, {.srq = srq.get(), .recv_cq = cq.get()});
  for (std::uint32_t id = 0; id < kEntries; ++id) link.a.post(Request::send({}));
  for (std::uint32_t id = 0; id < kEntries; ++id) ASSERT_EQ(link.b.received().wr_id, id);
}

}  // namespace
}  // namespace verbs
