// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The promises of order, numbered as in Documentation/reliability.md, and the gate's limits. */
#include <linux/sizes.h>

#include "peer.h"

#define LEN 64
/* Addresses. */
#define FIRST 0
#define SECOND 1024
#define THIRD 2048

static u64 word_at(u64 addr)
{
	return *(u64 *)&mock->memory[addr];
}

static struct sdr_segment behind(struct sdr_segment seg, u32 distance)
{
	seg.barrier = distance;
	return seg;
}

static struct sdr_segment invalidating(struct sdr_segment send, enum mock_key key)
{
	send.flags |= SDR_WR_INVALIDATE;
	send.imm = key;
	return send;
}

static struct sdr_segment with_rnr_retries(struct sdr_segment send, u32 retries)
{
	send.flags = retries << SDR_SEG_RNR_SHIFT;
	return send;
}

static void post(enum sdr_op op, u32 flags, u64 addr, u32 len)
{
	mock_post_send((struct sdr_wqe){ .op = op, .flags = flags }, addr, len);
	mock_wait(SETTLE_NS);
}

static void expect_refusal(struct kunit *test, u32 msn, enum sdr_status status)
{
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_EQ(test, peer.report.msn, msn);
	KUNIT_EXPECT_EQ(test, peer.report.imm, status);
}

static void gate_1_an_atomic_runs_once(struct kunit *test)
{
	u32 dsn;

	peer_pair(test, true);
	dsn = peer_send(seg_fetch_add(0, FIRST));
	mock_wait(SETTLE_NS);
	peer_transmit(dsn, seg_fetch_add(0, FIRST));
	/* Nor under a new data number. */
	peer_send(seg_fetch_add(0, FIRST));
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_EQ(test, word_at(FIRST), 1);
	KUNIT_EXPECT_EQ(test, peer.nr_heard, 1);
}

static void gate_2_a_send_lands_early_and_completes_in_turn(struct kunit *test)
{
	peer_pair(test, true);
	mock_post_receive(SECOND, LEN);
	mock_post_receive(THIRD, LEN);
	peer_send(seg_send(2, 1, LEN));
	peer_send(seg_send(1, 0, LEN / 2));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[THIRD], 2, LEN));
	KUNIT_EXPECT_EQ(test, mock->nr_received, 0);

	peer_send(seg_write(0, KEY_PLAIN, FIRST, LEN));
	KUNIT_ASSERT_EQ(test, mock->nr_received, 2);
	KUNIT_EXPECT_EQ(test, mock->received[0].length, LEN / 2);
	KUNIT_EXPECT_EQ(test, mock->received[1].length, LEN);
}

static void gate_2_requests_complete_in_posting_order(struct kunit *test)
{
	peer_pair(test, true);
	post(SDR_OP_READ, 0, FIRST, LEN);
	post(SDR_OP_WRITE, 0, SECOND, LEN);
	post(SDR_OP_READ, 0, THIRD, LEN);
	peer_send(seg_report(3));
	peer_send(seg_response(2, LEN));
	KUNIT_EXPECT_TRUE(test, mock_stored(THIRD, LEN, 1));
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 0);

	peer_send(seg_response(0, LEN));
	KUNIT_ASSERT_EQ(test, mock->nr_sent, 3);
	for (u32 i = 0; i < 3; i++) {
		KUNIT_EXPECT_EQ(test, mock->sent[i].id, i);
		KUNIT_EXPECT_EQ(test, mock->sent[i].status, SDR_OK);
	}
}

static void gate_3_a_write_waits_for_all_before_it(struct kunit *test)
{
	const struct sdr_segment first = seg_write(0, KEY_PLAIN, FIRST, 2 * LEN);

	peer_pair(test, true);
	peer_send(seg_write(1, KEY_PLAIN, FIRST, 2 * LEN));
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
	KUNIT_EXPECT_EQ(test, atomic64_read(&mock->totals.held_bytes),
			2 * LEN + SDR_SEGMENT_COST + SDR_MESSAGE_COST);
	peer_send(seg_piece(first, 0, LEN));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[FIRST], 0, LEN));

	peer_send(seg_piece(first, LEN, LEN));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[FIRST], 1, 2 * LEN));
	KUNIT_EXPECT_EQ(test, atomic64_read(&mock->totals.held_bytes), 0);
}

static void gate_3_relaxed_ordering_lifts_it(struct kunit *test)
{
	peer_pair(test, true);
	peer_send(seg_write(1, KEY_RELAXED, SECOND, LEN));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[SECOND], 1, LEN));
}

static void gate_3_nothing_passes_an_atomic(struct kunit *test)
{
	peer_pair(test, true);
	mock_post_receive(SECOND, LEN);
	peer_send(behind(seg_write(1, KEY_RELAXED, FIRST, LEN), 1));
	peer_send(behind(seg_send(2, 0, LEN), 2));
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);

	peer_send(seg_fetch_add(0, FIRST));
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_EQ(test, peer.fetched_bytes, sizeof(u64));
	KUNIT_EXPECT_NULL(test, memchr_inv(peer.fetched, 0, sizeof(u64)));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[FIRST], 1, LEN));
	KUNIT_EXPECT_EQ(test, mock->nr_received, 1);
}

static void gate_3_the_requester_names_the_barrier(struct kunit *test)
{
	peer_pair(test, true);
	post(SDR_OP_FETCH_ADD, 0, FIRST, sizeof(u64));
	post(SDR_OP_WRITE, 0, SECOND, LEN);
	post(SDR_OP_SEND, SDR_WR_INVALIDATE, SECOND, LEN);
	post(SDR_OP_WRITE, 0, SECOND, LEN);
	KUNIT_ASSERT_EQ(test, peer.nr_heard, 4);
	KUNIT_EXPECT_EQ(test, peer.heard[0].barrier, 0);
	KUNIT_EXPECT_EQ(test, peer.heard[1].barrier, 1);
	KUNIT_EXPECT_EQ(test, peer.heard[2].barrier, 2);
	KUNIT_EXPECT_EQ(test, peer.heard[3].barrier, 1);
}

static void send_final_piece_first(struct kunit *test, struct sdr_segment write)
{
	peer_send(seg_piece(write, 2 * LEN, LEN));
	peer_send(seg_piece(write, 0, LEN));
	KUNIT_EXPECT_TRUE(test, mock_stored(write.addr + 2 * LEN, LEN, 0));
	peer_send(seg_piece(write, LEN, LEN));
}

static void expect_final_piece_last(struct kunit *test, u32 msn, u64 addr)
{
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[addr], msn, 3 * LEN));
	KUNIT_EXPECT_EQ(test, mock->stored_by[addr + 2 * LEN], mock->nr_stores);
}

static void gate_4_the_final_piece_goes_last(struct kunit *test)
{
	peer_pair(test, true);
	send_final_piece_first(test, seg_write(0, KEY_PLAIN, FIRST, 3 * LEN));
	expect_final_piece_last(test, 0, FIRST);
	KUNIT_EXPECT_EQ(test, mock_counter(SDR_CNT_PLACED_DIRECT_BYTES), 2 * LEN);

	/* Also when the whole message was held, and in a relaxed region. */
	send_final_piece_first(test, seg_write(2, KEY_PLAIN, SECOND, 3 * LEN));
	peer_send(seg_write(1, KEY_PLAIN, FIRST, LEN));
	expect_final_piece_last(test, 2, SECOND);
	send_final_piece_first(test, seg_write(4, KEY_RELAXED, THIRD, 3 * LEN));
	peer_send(seg_write(3, KEY_PLAIN, FIRST, 0));
	expect_final_piece_last(test, 4, THIRD);
}

static void gate_5_a_read_sees_all_before_it_and_nothing_after(struct kunit *test)
{
	peer_pair(test, true);
	peer_send(seg_write(2, KEY_PLAIN, FIRST, LEN));
	peer_send(seg_read(1, FIRST, LEN));
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_EQ(test, peer.fetched_bytes, 0);

	peer_send(seg_write(0, KEY_PLAIN, FIRST, LEN));
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(peer.fetched, 0, LEN));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[FIRST], 2, LEN));
}

static void gate_5_an_invalidation_runs_in_its_turn(struct kunit *test)
{
	peer_pair(test, true);
	mock_post_receive(SECOND, LEN);
	peer_send(behind(seg_write(2, KEY_RELAXED, THIRD, LEN), 1));
	peer_send(invalidating(seg_send(1, 0, LEN), KEY_RELAXED));
	peer_send(seg_write(0, KEY_RELAXED, FIRST, LEN));
	KUNIT_EXPECT_TRUE(test, mock_stored(FIRST, LEN, 1));
	KUNIT_EXPECT_TRUE(test, mock_stored(THIRD, LEN, 0));
	expect_refusal(test, 2, SDR_REM_ACCESS_ERR);
}

static void gate_5_reads_into_the_same_memory_land_in_order(struct kunit *test)
{
	peer_pair(test, true);
	post(SDR_OP_READ, 0, FIRST, 2 * LEN);
	post(SDR_OP_READ, 0, FIRST + LEN, LEN);
	peer_send(seg_response(1, LEN));
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
	peer_send(seg_response(0, 2 * LEN));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[FIRST + LEN], 1, LEN));
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 2);
}

static void gate_5_a_fence_waits_for_reads(struct kunit *test)
{
	peer_pair(test, true);
	post(SDR_OP_READ, 0, FIRST, LEN);
	post(SDR_OP_WRITE, SDR_WR_FENCE, FIRST, LEN);
	KUNIT_EXPECT_EQ(test, peer.nr_heard, 1);
	peer_send(seg_response(0, LEN));
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_EQ(test, peer.nr_heard, 2);
}

static void gate_5_local_operations_run_once_in_order(struct kunit *test)
{
	peer_pair(test, true);
	post(SDR_OP_WRITE, 0, FIRST, LEN);
	post(SDR_OP_LOCAL, 0, 0, 0);
	post(SDR_OP_LOCAL_INV, 0, 0, 0);
	post(SDR_OP_LOCAL_INV, SDR_WR_FENCE, 0, 0);
	post(SDR_OP_LOCAL, 0, 0, 0);
	KUNIT_EXPECT_EQ(test, mock->nr_local_runs, 2);
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 0);
	peer_send(seg_report(1));
	KUNIT_EXPECT_EQ(test, mock->nr_local_runs, 4);
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 5);
}

static void gate_6_reordering_causes_no_rnr(struct kunit *test)
{
	peer_pair(test, true);
	peer_send(with_rnr_retries(seg_send(1, 0, LEN), 0));
	mock_wait(SETTLE_NS);
	mock_post_receive(SECOND, LEN);
	peer_send(seg_write(0, KEY_PLAIN, FIRST, LEN));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[SECOND], 1, LEN));
	KUNIT_EXPECT_EQ(test, mock_counter(SDR_CNT_RNR_WAITS), 0);
	expect_refusal(test, 2, SDR_OK);
}

static void gate_6_a_send_waits_for_its_receive(struct kunit *test)
{
	peer_pair(test, true);
	peer_send(seg_send(0, 0, LEN));
	for (int i = 0; i < 20; i++) {
		mock_wait(NSEC_PER_SEC);
		peer_send(seg_report(0));
	}
	mock_post_receive(FIRST, LEN);
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[FIRST], 0, LEN));
	KUNIT_EXPECT_EQ(test, mock_counter(SDR_CNT_RNR_WAITS), 1);
	expect_refusal(test, 1, SDR_OK);
}

static void gate_6_rnr_retries_run_out(struct kunit *test)
{
	peer_pair(test, true);
	peer_send(with_rnr_retries(seg_send(0, 0, LEN), 6));
	/* Timer code 12 is 0.64 ms. */
	mock_wait(6 * 640 * NSEC_PER_USEC);
	KUNIT_EXPECT_EQ(test, peer.report.imm, SDR_OK);
	expect_refusal(test, 0, SDR_RNR_RETRY_EXC_ERR);
	mock_post_receive(FIRST, LEN);
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
}

static void gate_6_a_shared_queue_serves_only_the_oldest(struct kunit *test)
{
	peer_pair(test, true);
	mock->shared_rq = true;
	mock_post_receive(SECOND, LEN);
	peer_send(seg_send(1, 0, LEN));
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
	peer_send(seg_write(0, KEY_PLAIN, FIRST, LEN));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[SECOND], 1, LEN));
}

static void gate_6_an_error_waits_for_its_turn_and_changes_no_byte(struct kunit *test)
{
	const struct sdr_segment too_long = seg_write(1, KEY_RELAXED, MOCK_MEMORY - LEN, 2 * LEN);

	peer_pair(test, true);
	peer_send(seg_piece(too_long, 0, LEN));
	expect_refusal(test, 0, SDR_OK);
	peer_send(seg_write(0, KEY_PLAIN, FIRST, LEN));
	expect_refusal(test, 1, SDR_REM_ACCESS_ERR);
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 1);
	KUNIT_EXPECT_TRUE(test, mock->events & BIT(SDR_EVENT_ACCESS_ERROR));
}

static void gate_6_a_short_receive_fails_both_ends(struct kunit *test)
{
	peer_pair(test, true);
	mock_post_receive(FIRST, LEN);
	peer_send(seg_piece(seg_send(0, 0, 2 * LEN), 0, LEN));
	expect_refusal(test, 0, SDR_REM_INV_REQ_ERR);
	KUNIT_EXPECT_EQ(test, mock->received[0].status, SDR_LOC_LEN_ERR);
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
}

static void gate_7_held_data_misses_a_deregistered_region(struct kunit *test)
{
	const struct sdr_segment write = seg_write(0, KEY_SPARE, FIRST, 2 * LEN);

	peer_pair(test, true);
	peer_send(seg_piece(write, LEN, LEN));
	mock_revoke(KEY_SPARE);
	peer_send(seg_piece(write, 0, LEN));
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
	expect_refusal(test, 0, SDR_REM_ACCESS_ERR);
}

static void fail_qp(struct sdr_qp *qp)
{
	sdr_qp_fail(qp);
}

static void gate_7_nothing_lands_after_a_flush(struct kunit *test)
{
	peer_pair(test, true);
	mock_post_receive(FIRST, LEN);
	post(SDR_OP_READ, 0, THIRD, LEN);
	peer_send(seg_write(1, KEY_PLAIN, SECOND, LEN));
	mock_call(fail_qp);
	KUNIT_EXPECT_EQ(test, mock->received[0].status, SDR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, mock->sent[0].status, SDR_FLUSH_ERR);
	KUNIT_EXPECT_EQ(test, atomic64_read(&mock->totals.held_bytes), 0);

	peer_send(seg_send(0, 0, LEN));
	peer_send(seg_response(0, LEN));
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
}

static void gate_works_off_a_long_backlog(struct kunit *test)
{
	const u32 messages = MOCK_MEMORY / 8;

	peer_pair(test, true);
	for (u32 msn = messages; msn--;)
		peer_send(seg_write(msn, KEY_PLAIN, 8 * msn, 8));
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_TRUE(test, mock_stored(0, MOCK_MEMORY, 1));
	KUNIT_EXPECT_EQ(test, peer.report.msn, messages);
}

static void gate_fails_a_peer_that_ignores_its_credit(struct kunit *test)
{
	s64 most = 0;

	mock->config.flow_budget_mib = 1;
	peer_pair(test, true);
	peer_send((struct sdr_segment){ .op = SDR_SEG_PROBE });
	mock_wait(SETTLE_NS);
	KUNIT_ASSERT_GT(test, peer.report.addr, SZ_16K);
	for (u32 msn = 1; msn < 1000 && mock->qp.state == SDR_QP_CONNECTED; msn++) {
		peer_send(seg_write(msn, KEY_PLAIN, 0, 4096));
		most = max(most, atomic64_read(&mock->totals.held_bytes));
	}
	KUNIT_EXPECT_GT(test, most, (s64)peer.report.addr);
	KUNIT_EXPECT_LT(test, most, SZ_1M);
	KUNIT_EXPECT_EQ(test, atomic64_read(&mock->totals.held_bytes), 0);
	expect_refusal(test, 0, SDR_REM_OP_ERR);
}

static void gate_skips_what_uc_cannot_place(struct kunit *test)
{
	peer_pair(test, false);
	peer_send(seg_send(0, 0, LEN));
	peer_send(seg_write(1, KEY_UNKNOWN, FIRST, LEN));
	mock_post_receive(SECOND, LEN);
	peer_send(seg_send(2, 1, LEN));
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_NO_RECEIVE), 1);
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 1);
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[SECOND], 2, LEN));
}

/* With timeout 14 and 7 retries, the default of 30 s decides. */
static void gate_gives_up_on_a_silent_peer_in_the_documented_time(struct kunit *test)
{
	peer_pair(test, true);
	post(SDR_OP_WRITE, 0, FIRST, LEN);
	for (int i = 0; i < 4; i++) {
		mock_wait(29 * NSEC_PER_SEC);
		peer_send(seg_report(0));
	}
	mock_wait(30 * NSEC_PER_SEC - 1);
	KUNIT_EXPECT_EQ(test, mock->nr_sent, 0);
	mock_wait(NSEC_PER_SEC + 1);
	KUNIT_ASSERT_EQ(test, mock->nr_sent, 1);
	KUNIT_EXPECT_EQ(test, mock->sent[0].status, SDR_RETRY_EXC_ERR);
}

static struct kunit_case gate_cases[] = {
	KUNIT_CASE(gate_1_an_atomic_runs_once),
	KUNIT_CASE(gate_2_a_send_lands_early_and_completes_in_turn),
	KUNIT_CASE(gate_2_requests_complete_in_posting_order),
	KUNIT_CASE(gate_3_a_write_waits_for_all_before_it),
	KUNIT_CASE(gate_3_relaxed_ordering_lifts_it),
	KUNIT_CASE(gate_3_nothing_passes_an_atomic),
	KUNIT_CASE(gate_3_the_requester_names_the_barrier),
	KUNIT_CASE(gate_4_the_final_piece_goes_last),
	KUNIT_CASE(gate_5_a_read_sees_all_before_it_and_nothing_after),
	KUNIT_CASE(gate_5_an_invalidation_runs_in_its_turn),
	KUNIT_CASE(gate_5_reads_into_the_same_memory_land_in_order),
	KUNIT_CASE(gate_5_a_fence_waits_for_reads),
	KUNIT_CASE(gate_5_local_operations_run_once_in_order),
	KUNIT_CASE(gate_6_reordering_causes_no_rnr),
	KUNIT_CASE(gate_6_a_send_waits_for_its_receive),
	KUNIT_CASE(gate_6_rnr_retries_run_out),
	KUNIT_CASE(gate_6_a_shared_queue_serves_only_the_oldest),
	KUNIT_CASE(gate_6_an_error_waits_for_its_turn_and_changes_no_byte),
	KUNIT_CASE(gate_6_a_short_receive_fails_both_ends),
	KUNIT_CASE(gate_7_held_data_misses_a_deregistered_region),
	KUNIT_CASE(gate_7_nothing_lands_after_a_flush),
	KUNIT_CASE(gate_works_off_a_long_backlog),
	KUNIT_CASE(gate_fails_a_peer_that_ignores_its_credit),
	KUNIT_CASE(gate_skips_what_uc_cannot_place),
	KUNIT_CASE(gate_gives_up_on_a_silent_peer_in_the_documented_time),
	{}
};

static struct kunit_suite gate_suite = {
	.name = "sdr_gate",
	.init = mock_init,
	.exit = mock_exit,
	.test_cases = gate_cases,
};

kunit_test_suite(gate_suite);
