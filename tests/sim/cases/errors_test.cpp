// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Bad requests end with the status that the verbs specification names, and harm nothing else.
#include "sim/cases/pair.h"

namespace sdr::sim {
namespace {

struct BadRequest {
  const char* name;
  sdr_op op;
  void (*spoil)(Pair&, SendRequest&);
  sdr_status status;
  std::optional<sdr_qp_event> peer_event;  // If the responder fails too.
};

void wrong_rkey(Pair&, SendRequest& request) { request.remote.key += 100; }
void wrong_lkey(Pair&, SendRequest& request) { request.local[0].key += 100; }
void no_rights(Pair& p, SendRequest&) { p.remote.options.access = SDR_ACCESS_LOCAL_WRITE; }
void other_domain(Pair& p, SendRequest&) { p.remote.options.pd = 1; }
void before_start(Pair&, SendRequest& request) { request.remote.addr -= 8; }
void wrapping(Pair&, SendRequest& request) { request.remote.addr = ~std::uint64_t{7}; }
void unaligned(Pair&, SendRequest& request) { request.remote.addr += 4; }
void read_only(Pair& p, SendRequest&) { p.local.options.access = 0; }
void found_bad(Pair&, SendRequest& request) { request.status = SDR_LOC_LEN_ERR; }
void short_receive(Pair& p, SendRequest& request) { p.post_recv(0, request.local[0].length - 1); }

void past_end(Pair& p, SendRequest& request) {
  request.remote.addr += p.remote.size - request.local[0].length + 8;
}

void last_entry_wrong(Pair& p, SendRequest& request) {
  request.local.push_back(p.local.sge(p.local.size - 1, 2));
}

void closed_qp(Pair& p, SendRequest&) {
  sdr_qp_attr attr = p.b.options().attr;
  attr.access = 0;
  p.b.configure(attr);
}

void receive_with_wrong_key(Pair& p, SendRequest&) {
  sdr_sge sge = p.remote.sge(0, p.remote.size);
  sge.key += 100;
  p.b.post_recv({.local = {sge}});
}

constexpr auto kAccess = SDR_EVENT_ACCESS_ERROR, kRequest = SDR_EVENT_REQUEST_ERROR;
const BadRequest kBadRequests[] = {
    {"WriteKey", SDR_OP_WRITE, wrong_rkey, SDR_REM_ACCESS_ERR, kAccess},
    {"WriteRights", SDR_OP_WRITE, no_rights, SDR_REM_ACCESS_ERR, kAccess},
    {"WriteDomain", SDR_OP_WRITE, other_domain, SDR_REM_ACCESS_ERR, kAccess},
    {"WritePastEnd", SDR_OP_WRITE, past_end, SDR_REM_ACCESS_ERR, kAccess},
    {"WriteBeforeStart", SDR_OP_WRITE, before_start, SDR_REM_ACCESS_ERR, kAccess},
    {"WriteWrapping", SDR_OP_WRITE, wrapping, SDR_REM_ACCESS_ERR, kAccess},
    {"WriteQpRights", SDR_OP_WRITE, closed_qp, SDR_REM_INV_REQ_ERR, kRequest},
    {"WriteLocalKey", SDR_OP_WRITE, wrong_lkey, SDR_LOC_PROT_ERR},
    {"WriteLastEntry", SDR_OP_WRITE, last_entry_wrong, SDR_LOC_PROT_ERR},
    {"WriteFoundBad", SDR_OP_WRITE, found_bad, SDR_LOC_LEN_ERR},
    {"ReadKey", SDR_OP_READ, wrong_rkey, SDR_REM_ACCESS_ERR, kAccess},
    {"ReadRights", SDR_OP_READ, no_rights, SDR_REM_ACCESS_ERR, kAccess},
    {"ReadPastEnd", SDR_OP_READ, past_end, SDR_REM_ACCESS_ERR, kAccess},
    {"ReadQpRights", SDR_OP_READ, closed_qp, SDR_REM_INV_REQ_ERR, kRequest},
    {"ReadIntoReadOnly", SDR_OP_READ, read_only, SDR_LOC_PROT_ERR},
    {"AtomicKey", SDR_OP_FETCH_ADD, wrong_rkey, SDR_REM_ACCESS_ERR, kAccess},
    {"AtomicRights", SDR_OP_FETCH_ADD, no_rights, SDR_REM_ACCESS_ERR, kAccess},
    {"AtomicUnaligned", SDR_OP_FETCH_ADD, unaligned, SDR_REM_INV_REQ_ERR, kRequest},
    {"SendTooLong", SDR_OP_SEND, short_receive, SDR_REM_INV_REQ_ERR, SDR_EVENT_FAILED},
    {"SendIntoWrongKey", SDR_OP_SEND, receive_with_wrong_key, SDR_REM_OP_ERR, SDR_EVENT_FAILED},
};

class Errors : public testing::TestWithParam<BadRequest> {};

TEST_P(Errors, FailsInItsTurnAndChangesNoByte) {
  const BadRequest& bad = GetParam();
  for (const bool relaxed : {false, true}) {
    Pair p({.path = {.impair = kRough}});
    p.remote.options.relaxed = relaxed;
    const Region &from = p.net.a.add_region(30000, {.fast = true}), &to = p.net.b.add_region(30000);
    const SendRequest good{
        .op = SDR_OP_WRITE, .local = {from.sge(0, from.size)}, .remote = to.sge(0, to.size)};
    const QpPair bystander = connect(p.net.a, p.net.b);
    const auto local_before = p.local.bytes;
    SendRequest request = p.request(bad.op, 0, bad.op == SDR_OP_FETCH_ADD ? 8 : 50000);
    request.operand = 1;
    bad.spoil(p, request);

    p.a.post_send({.op = SDR_OP_LOCAL, .remote = {.key = from.key}});
    p.a.post_send(bad.spoil == closed_qp ? SendRequest{.op = SDR_OP_LOCAL, .remote = good.local[0]}
                                         : good);
    p.a.post_send(request);
    p.a.post_send(good);
    p.sim.drain();
    bystander.a.post_send(good);
    p.sim.drain();

    EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK, SDR_OK, bad.status, SDR_FLUSH_ERR));
    EXPECT_TRUE(is_blank(p.remote));
    EXPECT_TRUE(p.local.bytes == local_before);
    EXPECT_TRUE(p.a.failed());
    EXPECT_EQ(p.b.failed(), bad.peer_event.has_value());
    EXPECT_TRUE(!bad.peer_event || std::ranges::count(p.b.events, *bad.peer_event) == 1);
    EXPECT_THAT(statuses(bystander.a.sent), ElementsAre(SDR_OK));
  }
}

INSTANTIATE_TEST_SUITE_P(All, Errors, testing::ValuesIn(kBadRequests),
                         [](const auto& test) { return test.param.name; });

void PrintTo(const BadRequest& bad, std::ostream* out) { *out << bad.name; }

TEST(ErrorState, FlushesBothQueuesAndWhatIsPostedLater) {
  Pair p;
  p.post(SDR_OP_WRITE, 0, 100000);
  p.a.post_recv({});
  p.sim.run_for(25ms);
  p.a.fail();
  p.sim.run_for(1ms);
  p.post(SDR_OP_WRITE, 0, 8);
  p.a.post_recv({});
  p.sim.run_for(1ms);
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_FLUSH_ERR, SDR_FLUSH_ERR));
  EXPECT_THAT(statuses(p.a.received), ElementsAre(SDR_FLUSH_ERR, SDR_FLUSH_ERR));
}

TEST(ErrorState, ReceiverLearnsThatItsReceiveWasShort) {
  Pair p;
  p.post_recv(0, 10);
  p.post_recv(10, 100);
  p.post(SDR_OP_SEND, 0, 11);
  p.sim.drain();
  EXPECT_THAT(statuses(p.b.received), ElementsAre(SDR_LOC_LEN_ERR, SDR_FLUSH_ERR));
}

TEST(ErrorState, DeregistrationInMidTransferEndsIt) {
  for (const sdr_op op : {SDR_OP_WRITE, SDR_OP_READ}) {
    Pair p({.path = {.rate = 100 * Mbps}});
    p.post(op, 0, Pair::kMemory);
    p.sim.run_until([&] { return p.a.placed_bytes() + p.b.placed_bytes() > 50000; });
    p.remote.valid = false;
    p.sim.drain();
    EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_REM_ACCESS_ERR));
  }
}

TEST(Rnr, SendWaitsForItsReceiveWithNoResend) {
  Pair p;
  p.post(SDR_OP_SEND, 0, 100000);
  p.sim.run_for(100s);
  EXPECT_THAT(p.a.sent, IsEmpty());
  p.post_recv(0, 100000);
  p.sim.run_for(1ms);
  EXPECT_TRUE(p.arrived(0, 100000));
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_OK));
  EXPECT_EQ(p.net.a.counter(SDR_CNT_RETRANSMITS), 0);
}

TEST(Rnr, RetriesRunOutForTheRequesterAlone) {
  QpOptions qp;
  qp.attr.rnr_retry = 3;
  qp.attr.min_rnr_timer = 26;  // 81.92 ms
  Pair p({.qp = qp});
  p.warm_up();
  const Time start = p.sim.now();
  p.post(SDR_OP_SEND, 0, 100);
  p.post(SDR_OP_WRITE, 0, 100);
  p.sim.drain();
  EXPECT_THAT(statuses(p.a.sent), ElementsAre(SDR_RNR_RETRY_EXC_ERR, SDR_FLUSH_ERR));
  EXPECT_GE(p.sim.now() - start, 3 * 81920us);
  EXPECT_LE(p.sim.now() - start, 4 * (81920us + 20ms) + 5ms);
  EXPECT_FALSE(p.b.failed());
  p.post_recv(0, 100);
  p.sim.run_for(1s);
  EXPECT_TRUE(is_blank(p.remote));
}

// Each receive is posted at some moment after the last one completed.
void send_against_depth_one(std::uint64_t count) {
  Pair p({.path = {.rate = 10 * Gbps, .rtt = 100us, .impair = {.loss = 0.01}}});
  std::uint64_t posted = 0, received = 0;
  const auto post = [&] {
    if (posted++ < count) p.post(SDR_OP_SEND, 0, 64);
  };
  p.a.on_send = [&](const Completion&) { post(); };
  p.b.on_recv = [&](const Completion& done) {
    received += done.status == SDR_OK;
    p.sim.after(Time{p.sim.random().below(4000)}, [&] { p.post_recv(0, 64); });
  };
  p.post_recv(0, 64);
  for (int i = 0; i < 64; ++i) post();
  p.sim.drain();
  EXPECT_EQ(received, count);
}

TEST(Rnr, QueueOfDepthOneLosesNoWakeUp) { send_against_depth_one(10'000); }

TEST(FullRnr, MillionSendsAgainstDepthOne) { send_against_depth_one(1'000'000); }

TEST(Errors, KeyOfASharedReceiveBelongsToItsQueuesDomain) {
  for (const std::uint32_t length : {8, 50000}) {
    for (const std::uint32_t region_pd : {0, 1}) {
      Pair p;
      Srq& srq = p.net.b.add_srq(1);
      Qp &a = p.net.a.add_qp(), &b = p.net.b.add_qp({.srq = &srq});
      ASSERT_TRUE(a.connect(p.net.b, b.qpn()) && b.connect(p.net.a, a.qpn()));
      p.remote.options.pd = region_pd;
      srq.post_recv({.local = {p.remote.sge(0, length)}});
      a.post_send(p.request(SDR_OP_SEND, 0, length));
      p.sim.drain();
      EXPECT_THAT(statuses(b.received), ElementsAre(region_pd == 1 ? SDR_OK : SDR_LOC_PROT_ERR));
    }
  }
}

}  // namespace
}  // namespace sdr::sim
