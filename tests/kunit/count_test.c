// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A message is tracked by one count, which is right only if each data number is taken once. */
#include "peer.h"

#define PIECE 64
#define PIECES 4
#define MESSAGE (PIECE * PIECES)

static u32 random_below(u32 n)
{
	return prandom_u32_state(&mock->random) % n;
}

static bool is_in_place(u32 msn)
{
	return peer_pattern_is(&mock->memory[msn * MESSAGE], msn, MESSAGE);
}

static void count_completes_with_the_last_piece_in_every_order(struct kunit *test)
{
	peer_pair(test, true);
	for (u32 msn = 0; msn < 4 * 3 * 2; msn++) {
		u32 left[PIECES] = { 0, 1, 2, 3 }, order = msn;

		mock_post_receive(msn * MESSAGE, MESSAGE);
		for (u32 n = PIECES; n; order /= n--) {
			KUNIT_ASSERT_EQ(test, mock->nr_received, msn);
			peer_send(seg_piece(seg_send(msn, msn, MESSAGE), left[order % n] * PIECE,
					    PIECE));
			left[order % n] = left[n - 1];
		}
		KUNIT_ASSERT_EQ(test, mock->nr_received, msn + 1);
		KUNIT_EXPECT_EQ(test, mock->received[msn].length, MESSAGE);
		KUNIT_EXPECT_TRUE(test, is_in_place(msn));
	}
	KUNIT_EXPECT_EQ(test, mock_counter(SDR_CNT_PLACED_HELD_BYTES), 0);
}

static void count_is_not_raised_by_a_duplicate(struct kunit *test)
{
	const struct sdr_segment send = seg_send(0, 0, 2 * PIECE);
	u32 dsn;

	peer_pair(test, true);
	mock_post_receive(0, 2 * PIECE);
	dsn = peer_send(seg_piece(send, 0, PIECE));
	peer_transmit(dsn, seg_piece(send, 0, PIECE));
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_DUPLICATE), 1);
	KUNIT_EXPECT_EQ(test, mock->nr_received, 0);

	peer_send(seg_piece(send, PIECE, PIECE));
	KUNIT_EXPECT_EQ(test, mock->nr_received, 1);
	KUNIT_EXPECT_TRUE(test, mock_stored(0, 2 * PIECE, 1));
}

/* SENDs and WRITEs in turn. Packets are drawn at random until each has come at least once. */
static void deliver_in_disorder(struct kunit *test)
{
	enum { MESSAGES = MOCK_MEMORY / MESSAGE, PACKETS = MESSAGES * PIECES };
	DECLARE_BITMAP(sent, PACKETS) = {};
	u32 transmissions = 0;

	for (u32 msn = 0; msn < MESSAGES; msn += 2)
		mock_post_receive(msn * MESSAGE, MESSAGE);
	for (; !bitmap_full(sent, PACKETS); transmissions++) {
		const u32 n = random_below(PACKETS), msn = n / PIECES;
		const struct sdr_segment whole =
			msn % 2 ? seg_write(msn, KEY_PLAIN, msn * MESSAGE, MESSAGE) :
				  seg_send(msn, msn / 2, MESSAGE);

		peer_transmit(peer.next_dsn + n, seg_piece(whole, n % PIECES * PIECE, PIECE));
		__set_bit(n, sent);
		/* Exactly the SENDs before the first missing packet are complete. */
		KUNIT_ASSERT_EQ(test, mock->nr_received,
				(find_first_zero_bit(sent, PACKETS) / PIECES + 1) / 2);
	}
	for (u32 msn = 0; msn < MESSAGES; msn++)
		KUNIT_EXPECT_TRUE(test, is_in_place(msn));
	KUNIT_EXPECT_TRUE(test, mock_stored(0, MOCK_MEMORY, 1));
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_DUPLICATE), transmissions - PACKETS);
	KUNIT_EXPECT_EQ(test, atomic64_read(&mock->totals.held_bytes), 0);
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_EQ(test, peer.report.msn, MESSAGES);
	KUNIT_EXPECT_EQ(test, peer.report.addr - mock->qp.credit.window,
			MESSAGES * SDR_MESSAGE_COST + PACKETS * (PIECE + SDR_SEGMENT_COST));
}

static void count_survives_disorder_and_duplicates(struct kunit *test)
{
	peer_pair(test, true);
	deliver_in_disorder(test);
}

static void count_survives_the_wrap_of_every_number(struct kunit *test)
{
	const struct mock_ids ours = { U32_MAX, 5, U32_MAX - 7 };
	const struct mock_ids peers = { U32_MAX - 50, 9, U32_MAX };

	peer_pair_as(test, &ours, &peers, true);
	deliver_in_disorder(test);
}

static void count_takes_an_empty_message(struct kunit *test)
{
	peer_pair(test, true);
	mock_post_receive(0, 0);
	peer_send(seg_send(1, 0, 0));
	KUNIT_EXPECT_EQ(test, mock->nr_received, 0);
	peer_send(seg_write(0, KEY_UNKNOWN, 0, 0));
	KUNIT_ASSERT_EQ(test, mock->nr_received, 1);
	KUNIT_EXPECT_EQ(test, mock->received[0].status, SDR_OK);
}

static void count_refuses_pieces_that_do_not_fit_their_message(struct kunit *test)
{
	const struct sdr_segment write = seg_write(0, KEY_PLAIN, 0, MESSAGE);
	const struct sdr_segment lies[] = {
		seg_piece(write, MESSAGE - 1, 2),
		seg_piece(write, U32_MAX, 2),
		seg_piece(write, 0, MESSAGE),
		seg_piece(seg_write(0, KEY_PLAIN, 0, 2 * MESSAGE), MESSAGE, PIECE),
		seg_piece(seg_write(0, KEY_PLAIN, MESSAGE, MESSAGE), PIECE, PIECE),
		seg_piece(seg_write(0, KEY_SPARE, 0, MESSAGE), PIECE, PIECE),
		seg_read(0, 0, MESSAGE),
		seg_write(-1, KEY_RELAXED, 0, PIECE),
		seg_write(BIT(30), KEY_RELAXED, 0, PIECE),
		seg_response(0, PIECE),
		seg_report(1),
	};

	peer_pair(test, true);
	peer_send(seg_piece(write, 0, PIECE));
	for (int i = 0; i < ARRAY_SIZE(lies); i++) {
		peer_send(lies[i]);
		KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_BAD_SEGMENT), i + 1);
	}
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 1);
	peer_send(seg_piece(write, PIECE, MESSAGE - PIECE));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(mock->memory, 0, MESSAGE));
}

static void count_ignores_another_connection(struct kunit *test)
{
	struct sdr_segment stale = seg_write(1, KEY_PLAIN, PIECE, PIECE);

	peer_pair(test, true);
	peer_send(seg_write(0, KEY_PLAIN, 0, PIECE));
	stale.nonce = mock->ids.nonce + 1;
	peer_send(stale);
	stale.nonce = mock->ids.nonce;
	stale.sender_nonce = peer.ids.nonce + 1;
	peer_send(stale);
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_STALE_NONCE), 2);
	KUNIT_EXPECT_TRUE(test, mock_stored(PIECE, PIECE, 0));
}

/* A packet is either kept in full, from the reserve, or refused before its number is claimed. */
static void count_loses_nothing_when_memory_runs_out(struct kunit *test)
{
	u32 dsn;

	peer_pair(test, true);
	peer_send(seg_write(0, KEY_PLAIN, 0, PIECE));
	mock->no_memory = true;
	peer_send(seg_write(2, KEY_PLAIN, 2 * PIECE, PIECE));
	dsn = peer_send(seg_write(1, KEY_PLAIN, PIECE, PIECE));
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_NO_MEMORY), 1);

	mock->no_memory = false;
	peer_transmit(dsn, seg_write(1, KEY_PLAIN, PIECE, PIECE));
	KUNIT_EXPECT_TRUE(test, mock_stored(0, 3 * PIECE, 1));
	KUNIT_EXPECT_TRUE(test, peer_pattern_is(&mock->memory[2 * PIECE], 2, PIECE));
}

static struct kunit_case count_cases[] = {
	KUNIT_CASE(count_completes_with_the_last_piece_in_every_order),
	KUNIT_CASE(count_is_not_raised_by_a_duplicate),
	KUNIT_CASE(count_survives_disorder_and_duplicates),
	KUNIT_CASE(count_survives_the_wrap_of_every_number),
	KUNIT_CASE(count_takes_an_empty_message),
	KUNIT_CASE(count_refuses_pieces_that_do_not_fit_their_message),
	KUNIT_CASE(count_ignores_another_connection),
	KUNIT_CASE(count_loses_nothing_when_memory_runs_out),
	{}
};

static struct kunit_suite count_suite = {
	.name = "sdr_count",
	.init = mock_init,
	.exit = mock_exit,
	.test_cases = count_cases,
};

kunit_test_suite(count_suite);
