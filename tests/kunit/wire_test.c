// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The wire format, against its fixed vectors. The mock is end B of them. */
#include <linux/delay.h>
#include <linux/hex.h>

#include "peer.h"
#include "port/linux/crypto.h"
#include "transport/flow/lane.h"
#include "transport/header.h"
#include "uapi/sdr_echo.h"
#include "wire_vectors.h"

#define RNR_FOREVER (SDR_RNR_FOREVER << SDR_SEG_RNR_SHIFT)

struct bytes {
	u8 data[160];
	u32 len;
};

static const struct mock_ids end_a = { VECTOR_A_FLOW, VECTOR_A_QPN, VECTOR_A_NONCE };
static const struct mock_ids end_b = { VECTOR_B_FLOW, VECTOR_B_QPN, VECTOR_B_NONCE };
static const char *const packets[] = { PACKET_VECTORS };

static struct bytes *bytes_of(struct kunit *test, const char *hex)
{
	struct bytes *bytes = kunit_kzalloc(test, sizeof(*bytes), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, bytes);
	bytes->len = strlen(hex) / 2;
	KUNIT_ASSERT_LE(test, bytes->len, sizeof(bytes->data));
	KUNIT_ASSERT_EQ(test, hex2bin(bytes->data, hex, bytes->len), 0);
	return bytes;
}

static void expect_bytes(struct kunit *test, const void *data, u32 len, const char *hex)
{
	const struct bytes *want = bytes_of(test, hex);

	KUNIT_ASSERT_EQ_MSG(test, len, want->len, "%s", hex);
	KUNIT_EXPECT_MEMEQ(test, data, want->data, len);
}

static void receive(struct kunit *test, const char *hex)
{
	const struct bytes *packet = bytes_of(test, hex);

	mock_receive(packet->data, packet->len);
}

static void pair_by_vector(struct kunit *test)
{
	mock_connect(test, &end_b, end_a.qpn, true);
	receive(test, VECTOR_PACKET_HELLO_REPLY);
	KUNIT_ASSERT_TRUE(test, mock->qp.pairing.paired);
	mock_post_receive(0, 4);
}

static void expect_both_messages(struct kunit *test)
{
	KUNIT_EXPECT_MEMEQ(test, &mock->memory[0x100], "sdr_rdma", 8);
	KUNIT_EXPECT_MEMEQ(test, mock->memory, "ping", 4);
	KUNIT_ASSERT_EQ(test, mock->nr_received, 1);
	KUNIT_EXPECT_EQ(test, mock->received[0].imm, 0xcafef00d);
	KUNIT_EXPECT_EQ(test, mock->received[0].flags, SDR_WR_IMM | SDR_WR_SOLICITED);
}

static void wire_hello_is_written(struct kunit *test)
{
	mock_connect(test, &end_b, end_a.qpn, true);
	expect_bytes(test, peer.control, peer.control_len, VECTOR_PACKET_HELLO);
}

static void wire_headers_are_written(struct kunit *test)
{
	static const struct {
		const char *hex;
		struct sdr_hdr hdr;
	} cases[] = {
		{ VECTOR_PACKET_DATA_WRITE, {
			.type = SDR_PKT_DATA, .flags = SDR_HDR_CODED, .path = 3, .group = 0x1000,
			.txn = 0x1000, .dsn = 0x1000 } },
		{ VECTOR_PACKET_DATA_SEND, {
			.type = SDR_PKT_DATA, .flags = SDR_HDR_CODED | SDR_HDR_ACK_NOW, .path = 3,
			.group = 0x1000, .index = 1, .txn = 0x1001, .dsn = 0x1001 } },
		{ VECTOR_PACKET_PARITY_XOR, {
			.type = SDR_PKT_PARITY, .path = 4, .group = 0x1000, .txn = 0x1002,
			.dsn = SDR_CODE_XOR << 16 | 2 << 8 | 1 } },
		{ VECTOR_PACKET_PARITY_MDS, {
			.type = SDR_PKT_PARITY, .path = 4, .group = 0x1000, .txn = 0x1002,
			.index = 1, .dsn = SDR_CODE_MDS << 16 | 2 << 8 | 2 } },
		{ VECTOR_PACKET_PROBE, {
			.type = SDR_PKT_PROBE, .flags = SDR_HDR_ACK_NOW, .path = 5,
			.txn = 0x1003 } },
	};

	for (int i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bytes *packet = bytes_of(test, cases[i].hex);
		struct sdr_hdr hdr = cases[i].hdr;

		hdr.body_len = packet->len - SDR_HDR_BYTES;
		memset(packet->data, 0xff, SDR_HDR_BYTES);
		peer_seal(packet->data, &hdr, end_b.flow);
		expect_bytes(test, packet->data, packet->len, cases[i].hex);
	}
}

static void wire_data_is_placed(struct kunit *test)
{
	pair_by_vector(test);
	receive(test, VECTOR_PACKET_DATA_SEND);
	receive(test, VECTOR_PACKET_DATA_WRITE);
	receive(test, VECTOR_PACKET_PROBE);
	expect_both_messages(test);
	KUNIT_EXPECT_EQ(test, mock_counter(SDR_CNT_RCV_ERRORS), 0);
}

static void wire_xor_parity_rebuilds(struct kunit *test)
{
	pair_by_vector(test);
	receive(test, VECTOR_PACKET_DATA_WRITE);
	receive(test, VECTOR_PACKET_PARITY_XOR);
	expect_both_messages(test);
}

static void wire_mds_parity_rebuilds(struct kunit *test)
{
	pair_by_vector(test);
	receive(test, VECTOR_PACKET_PARITY_MDS);
	receive(test, VECTOR_PACKET_DATA_SEND);
	expect_both_messages(test);
}

static void wire_wrong_parity_places_nothing(struct kunit *test)
{
	struct bytes *parity = bytes_of(test, VECTOR_PACKET_PARITY_XOR);
	struct sdr_hdr hdr;

	pair_by_vector(test);
	KUNIT_ASSERT_EQ(test, sdr_header_get(parity->data, &hdr), SDR_DROP_NONE);
	parity->data[parity->len - 1] ^= 1;
	peer_seal(parity->data, &hdr, end_b.flow);
	receive(test, VECTOR_PACKET_DATA_SEND);
	mock_receive(parity->data, parity->len);
	KUNIT_EXPECT_EQ(test, mock_counter(SDR_CNT_EC_DECODE_ERRORS), 1);
	KUNIT_EXPECT_TRUE(test, mock_stored(0x100, 8, 0));

	receive(test, VECTOR_PACKET_DATA_WRITE);
	expect_both_messages(test);
}

static void wire_ack_is_written(struct kunit *test)
{
	struct sdr_hdr data = { .txn = 0x1000, .path = 3 };
	struct sdr_hdr ack = { .type = SDR_PKT_ACK, .txn = (u32)end_b.flow };
	struct sdr_arrivals *arr = &peer.arrivals;

	sdr_arrivals_init(arr, 0x1000, &peer.gaps);
	for (; data.txn < 0x1002; data.txn++) {
		KUNIT_EXPECT_EQ(test, sdr_arrivals_claim(arr, data.txn), SDR_DROP_NONE);
		sdr_arrivals_note(arr, &data, 1, data.txn == 0x1001, NSEC_PER_SEC);
	}
	ack.body_len = sdr_arrivals_ack_bytes(arr);
	sdr_arrivals_put_ack(arr, peer.packet + SDR_HDR_BYTES, 65536, 1472, NSEC_PER_SEC + 250000);
	peer_seal(peer.packet, &ack, end_a.flow);
	expect_bytes(test, peer.packet, SDR_HDR_BYTES + ack.body_len, VECTOR_PACKET_ACK);
}

static void wire_ack_of_unsent_packets_is_refused(struct kunit *test)
{
	peer_pair_as(test, &end_a, &end_b, true);
	receive(test, VECTOR_PACKET_ACK);
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_BAD_ACK), 1);
}

static void wire_trimmed_header_is_returned(struct kunit *test)
{
	pair_by_vector(test);
	/* Its ACK takes the first control number. */
	receive(test, VECTOR_PACKET_PROBE);
	mock_receive(bytes_of(test, VECTOR_PACKET_DATA_WRITE)->data, SDR_HDR_BYTES);
	expect_bytes(test, peer.control, peer.control_len, VECTOR_PACKET_HO);
}

static void wire_returned_header_brings_a_resend(struct kunit *test)
{
	struct bytes *packet = bytes_of(test, VECTOR_PACKET_HO);
	struct sdr_wire_ho *ho = (struct sdr_wire_ho *)(packet->data + SDR_HDR_BYTES);
	struct sdr_hdr hdr;

	peer_pair_as(test, &end_a, &end_b, true);
	peer.deaf = true;
	mock_post_send((struct sdr_wqe){ .op = SDR_OP_WRITE }, 0, 8);
	peer.deaf = false;
	/* Size probes took the first transmission numbers. */
	ho->txn = cpu_to_be32(mock->link.lane->sender.recovery.history.next_txn - 1);
	KUNIT_ASSERT_EQ(test, sdr_header_get(packet->data, &hdr), SDR_DROP_NONE);
	peer_seal(packet->data, &hdr, end_a.flow);
	mock_receive(packet->data, packet->len);
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_EQ(test, mock_counter(SDR_CNT_HO_RETRANSMITS), 1);
	KUNIT_EXPECT_EQ(test, peer.nr_heard, 1);
	hdr.txn = peer.next_control++;
	peer_seal(packet->data, &hdr, end_a.flow);
	mock_receive(packet->data, packet->len);
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_STALE_HO), 1);
}

static void wire_slices_make_a_packet(struct kunit *test)
{
	pair_by_vector(test);
	receive(test, VECTOR_PACKET_SLICE_SECOND);
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
	receive(test, VECTOR_PACKET_SLICE_FIRST);
	expect_both_messages(test);
}

static void wire_notice_is_answered_and_obeyed(struct kunit *test)
{
	pair_by_vector(test);
	receive(test, VECTOR_PACKET_NOTICE);
	expect_bytes(test, peer.control, peer.control_len, VECTOR_PACKET_NOTICE_ACK);
	receive(test, VECTOR_PACKET_DATA_WRITE);
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
}

static void fail_qp(struct sdr_qp *qp)
{
	sdr_qp_fail(qp);
}

static void wire_notice_is_written(struct kunit *test)
{
	peer_pair_as(test, &end_a, &end_b, true);
	mock_post_send((struct sdr_wqe){ .op = SDR_OP_WRITE }, 0, 8);
	mock_call(fail_qp);
	expect_bytes(test, peer.control, peer.control_len, VECTOR_PACKET_NOTICE);
}

static void wire_unknown_flow_is_answered(struct kunit *test)
{
	receive(test, VECTOR_PACKET_PROBE);
	expect_bytes(test, peer.control, peer.control_len, VECTOR_PACKET_RESTART);
}

static void wire_restart_fails_requests(struct kunit *test)
{
	struct sdr_wire_hdr *wire = (void *)bytes_of(test, VECTOR_PACKET_RESTART)->data;
	const struct sdr_seal clear = {};
	struct sdr_history *history;
	u64 txn;

	peer_pair_as(test, &end_a, &end_b, true);
	mock_post_send((struct sdr_wqe){ .op = SDR_OP_WRITE }, 0, 8);
	receive(test, VECTOR_PACKET_RESTART);
	KUNIT_EXPECT_EQ_MSG(test, mock_drops(SDR_DROP_NO_FLOW), 1, "it echoes another packet");

	history = &mock->link.lane->sender.recovery.history;
	txn = history->next_txn - 1;
	wire->prefix.txn = cpu_to_be32(txn);
	wire->prefix.body_tag.echo.tag.mac = sdr_history_flying(history, txn)->tag;
	sdr_seal_header(&clear, wire);
	mock_receive((u8 *)wire, sizeof(*wire));
	mock_wait(SETTLE_NS);
	KUNIT_ASSERT_EQ(test, mock->nr_sent, 1);
	KUNIT_EXPECT_EQ(test, mock->sent[0].status, SDR_RETRY_EXC_ERR);
}

static void wire_datagram_is_written_and_read(struct kunit *test)
{
	const struct sdr_datagram datagram = { 1, 1, 0x80010000, 0xcafef00d, 0x5eed, SDR_WR_IMM };

	memcpy(peer.packet + SDR_DATAGRAM_HEADROOM, "ping", 4);
	sdr_datagram_seal(&mock->host, &mock->from, peer.packet, &datagram, 4);
	expect_bytes(test, peer.packet, SDR_DATAGRAM_HEADROOM + 4, VECTOR_PACKET_DATAGRAM);

	receive(test, VECTOR_PACKET_DATAGRAM);
	KUNIT_EXPECT_MEMEQ(test, &mock->datagram, &datagram,
			   offsetofend(struct sdr_datagram, flags));
	KUNIT_EXPECT_MEMEQ(test, mock->memory, "ping", 5);
}

static void wire_only_an_ack_may_trail(struct kunit *test)
{
	const struct bytes *first = bytes_of(test, VECTOR_PACKET_DATA_WRITE);
	const struct bytes *second = bytes_of(test, VECTOR_PACKET_DATAGRAM);

	pair_by_vector(test);
	memcpy(peer.packet, first->data, first->len);
	memcpy(peer.packet + first->len, second->data, second->len);
	mock_receive(peer.packet, first->len + second->len);
	KUNIT_EXPECT_TRUE(test, mock_stored(0x100, 8, 1));
	KUNIT_EXPECT_EQ(test, mock->nr_datagrams, 0);
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_MALFORMED), 1);
}

static void wire_echo_has_its_layout(struct kunit *test)
{
	struct sdr_echo echo = {
		.version = SDR_WIRE_VERSION,
		.type = SDR_ECHO_REQUEST,
		.magic = cpu_to_be32(SDR_ECHO_MAGIC),
		.token = cpu_to_be64(0x0102030405060708ULL),
	};

	expect_bytes(test, &echo, sizeof(echo), VECTOR_ECHO_REQUEST);
	echo.type = SDR_ECHO_REPLY;
	echo.received = cpu_to_be16(sizeof(echo));
	echo.max_packet = cpu_to_be32(1472);
	expect_bytes(test, &echo, sizeof(echo), VECTOR_ECHO_REPLY);
}

#define TO_B(opcode) .op = (opcode), .qpn = VECTOR_B_QPN, .nonce = VECTOR_B_NONCE, \
	.sender_nonce = VECTOR_A_NONCE
#define TO_A(opcode, number) .op = (opcode), .qpn = VECTOR_A_QPN, .nonce = VECTOR_A_NONCE, \
	.sender_nonce = VECTOR_B_NONCE, .msn = VECTOR_B_NONCE + (number)
#define REMOTE(opcode, number) TO_B(opcode), .msn = VECTOR_B_NONCE + (number), \
	.flags = RNR_FOREVER, .key = KEY_PLAIN

static const struct {
	const char *hex;
	struct sdr_segment seg;
} segments[] = {
	{ VECTOR_SEGMENT_WRITE, { REMOTE(SDR_OP_WRITE, 0), .addr = 0x100, .total = 8, .len = 8 } },
	{ VECTOR_SEGMENT_SEND, {
		TO_B(SDR_OP_SEND), .msn = VECTOR_B_NONCE + 1, .key = VECTOR_B_NONCE,
		.flags = RNR_FOREVER | SDR_SEG_URGENT | SDR_WR_SOLICITED | SDR_WR_IMM,
		.imm = 0xcafef00d, .total = 4, .len = 4 } },
	{ VECTOR_SEGMENT_READ, { REMOTE(SDR_OP_READ, 2), .addr = 0x200, .total = 68 } },
	{ VECTOR_SEGMENT_CMP_SWAP, {
		REMOTE(SDR_OP_CMP_SWAP, 3), .addr = 0x300, .total = 8, .len = 16 } },
	{ VECTOR_SEGMENT_FETCH_ADD, {
		REMOTE(SDR_OP_FETCH_ADD, 4), .barrier = 1, .addr = 0x300, .total = 8, .len = 16 } },
	{ VECTOR_SEGMENT_ATOMIC_WRITE, {
		REMOTE(SDR_OP_ATOMIC_WRITE, 5), .barrier = 1, .addr = 0x308, .total = 8,
		.len = 16 } },
	{ VECTOR_SEGMENT_FLUSH, {
		REMOTE(SDR_OP_FLUSH, 6), .barrier = 1, .addr = 0x300, .total = 16,
		.imm = SDR_FLUSH_GLOBAL } },
	{ VECTOR_SEGMENT_RESPONSE, {
		TO_A(SDR_SEG_RESPONSE, 2), .offset = 64, .total = 68, .len = 4 } },
	{ VECTOR_SEGMENT_REPORT, {
		TO_A(SDR_SEG_REPORT, 7), .addr = 0xab0, .key = 3,
		.imm = SDR_REM_ACCESS_ERR } },
	{ VECTOR_SEGMENT_PROBE, { TO_B(SDR_SEG_PROBE), .addr = 0x6d0, .key = 3 } },
};

static void wire_segments_are_written_and_read(struct kunit *test)
{
	for (int i = 0; i < ARRAY_SIZE(segments); i++) {
		const struct bytes *want = bytes_of(test, segments[i].hex);
		u8 written[SDR_UNIT_HDR_BYTES];
		struct sdr_body body = { sdr_bytes_at(want->data), want->len };
		struct sdr_segment seg;

		sdr_segment_put(written, &segments[i].seg);
		KUNIT_EXPECT_MEMEQ_MSG(test, written, want->data, sizeof(written), "case %d", i);

		KUNIT_ASSERT_TRUE(test, sdr_segment_next(&body, &seg));
		KUNIT_EXPECT_PTR_EQ(test, body.bytes.data, want->data + want->len);
		KUNIT_EXPECT_TRUE(test, sdr_segment_is_valid(&seg));
		sdr_segment_put(written, &seg);
		KUNIT_EXPECT_MEMEQ_MSG(test, written, want->data, sizeof(written), "case %d", i);

		for (u32 len = 0; len <= want->len; len++)
			KUNIT_EXPECT_EQ(test, sdr_wire_count_units(sdr_bytes_at(want->data), len),
					len == want->len);
	}
}

static void wire_atomic_vectors_are_carried_out(struct kunit *test)
{
	const u64 *words = (const u64 *)&mock->memory[0x300];

	peer_pair_as(test, &end_b, &end_a, true);
	mock_post_receive(0, 4);
	*(u64 *)&mock->memory[0x300] = 5;
	for (u32 msn = 0; msn <= 6; msn++) {
		struct sdr_segment seg = segments[msn].seg;

		seg.msn = msn;
		seg.key = seg.op == SDR_OP_SEND ? 0 : seg.key;
		seg.payload.data = bytes_of(test, segments[msn].hex)->data + SDR_UNIT_HDR_BYTES;
		peer_send(seg);
	}
	mock_wait(SETTLE_NS);
	KUNIT_EXPECT_EQ(test, words[0], 6 + 7);
	KUNIT_EXPECT_EQ(test, words[1], 9);
	KUNIT_EXPECT_EQ(test, peer.report.msn, 7);
	/* The old values follow the READ's response, in network order. */
	expect_bytes(test, &peer.fetched[68], peer.fetched_bytes - 68,
		     "00000000000000050000000000000006");
}

static void spoil_in_every_way(struct kunit *test, struct bytes *packet, bool trimmable)
{
	u64 errors = mock_counter(SDR_CNT_RCV_ERRORS);

	for (u32 bit = 0; bit < 8 * packet->len; bit++) {
		packet->data[bit / 8] ^= BIT(bit % 8);
		mock_receive(packet->data, packet->len);
		packet->data[bit / 8] ^= BIT(bit % 8);
		KUNIT_ASSERT_EQ_MSG(test, mock_counter(SDR_CNT_RCV_ERRORS), ++errors,
				    "type %u, bit %u", packet->data[1], bit);
	}
	for (u32 len = 0; len < packet->len; len++) {
		u64 trims = mock_counter(SDR_CNT_HO_RECEIVED);
		struct bytes copy = *packet;
		struct sdr_hdr hdr;

		if (trimmable && len >= SDR_HDR_BYTES) {
			/* Each is a transmission of its own, or it would be a replay. */
			sdr_header_get(copy.data, &hdr);
			hdr.txn += 64 + trims++;
			peer_seal(copy.data, &hdr, end_b.flow);
		} else {
			errors++;
		}
		mock_receive(copy.data, len);
		KUNIT_ASSERT_EQ_MSG(test, mock_counter(SDR_CNT_RCV_ERRORS), errors,
				    "type %u, %u bytes", packet->data[1], len);
		KUNIT_ASSERT_EQ(test, mock_counter(SDR_CNT_HO_RECEIVED), trims);
	}
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
}

/* Each vector goes to the end that it is addressed to, so that only its damage can refuse it. */
static void spoil_vectors(struct kunit *test, bool feedback)
{
	for (int i = 0; i < ARRAY_SIZE(packets); i++) {
		struct bytes *packet = bytes_of(test, packets[i]);
		const u8 type = packet->data[1];

		if (feedback == (type == SDR_PKT_ACK || type == SDR_PKT_HO ||
				 type == SDR_PKT_NOTICE_ACK || type == SDR_PKT_RESTART))
			spoil_in_every_way(test, packet, sdr_type_is_numbered(type));
	}
}

static void wire_every_flip_and_cut_is_refused(struct kunit *test)
{
	pair_by_vector(test);
	spoil_vectors(test, false);
	receive(test, VECTOR_PACKET_DATA_WRITE);
	receive(test, VECTOR_PACKET_DATA_SEND);
	expect_both_messages(test);
}

static void wire_every_flip_and_cut_of_feedback_is_refused(struct kunit *test)
{
	peer_pair_as(test, &end_a, &end_b, true);
	spoil_vectors(test, true);
}

static void wire_another_version_has_its_own_counter(struct kunit *test)
{
	struct bytes *packet = bytes_of(test, VECTOR_PACKET_HELLO_REPLY);

	packet->data[0] = SDR_WIRE_VERSION + 1;
	mock_receive(packet->data, packet->len);
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_VERSION), 1);
}

static void wire_another_address_changes_no_byte(struct kunit *test)
{
	pair_by_vector(test);
	mock->from.peer.bytes[15]++;
	receive(test, VECTOR_PACKET_DATA_WRITE);
	KUNIT_EXPECT_EQ(test, mock_drops(SDR_DROP_WRONG_ADDRESS), 1);
	KUNIT_EXPECT_EQ(test, mock->nr_stores, 0);
}

/* Makes the mock end B of the sealed vectors. */
static void use_secret(struct kunit *test)
{
	struct sdr_keyring *ring = kunit_kzalloc(test, sizeof(*ring), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, ring);
	sdr_keyring_init(ring, NULL, bytes_of(test, VECTOR_SECRET)->data, 1);
	sdr_host_set_keyring(&mock->host, ring);
	mock->config.encryption = true;
	mock->wall_ns = VECTOR_STAMP_NS;
	mock->host.loose.id = VECTOR_SENDER_ID;
	mock->host.loose.stamps_left = U32_MAX;
	memcpy(&mock->from.peer.bytes[10], bytes_of(test, "ffff0a000001")->data, 6);
	memcpy(&mock->from.local.bytes[10], bytes_of(test, "ffff0a000002")->data, 6);
}

static void wire_sealed_hello_is_written(struct kunit *test)
{
	struct bytes *packet = bytes_of(test, VECTOR_PACKET_HELLO);
	struct sdr_hdr hdr = { .type = SDR_PKT_HELLO, .body_len = packet->len - SDR_HDR_BYTES };
	int err, tries = 0;

	use_secret(test);
	do {
		msleep(10 * tries);
		mock->host.loose.stamp_ns = 0;
		local_bh_disable();
		err = sdr_loose_seal(&mock->host, &mock->from.local, &mock->from.peer, packet->data,
				     &hdr);
		local_bh_enable();
	} while (err == -EAGAIN && ++tries < 50);
	expect_bytes(test, packet->data, packet->len, VECTOR_SEALED_HELLO);
}

static void wire_sealed_packets_are_opened(struct kunit *test)
{
	use_secret(test);
	receive(test, VECTOR_SEALED_PROBE);
	expect_bytes(test, peer.control, peer.control_len, VECTOR_SEALED_RESTART);
	receive(test, VECTOR_SEALED_DATAGRAM);
	KUNIT_EXPECT_MEMEQ(test, mock->memory, "ping", 5);

	mock_connect(test, &end_b, end_a.qpn, true);
	receive(test, VECTOR_SEALED_HELLO_REPLY);
	receive(test, VECTOR_SEALED_PROBE);
	receive(test, VECTOR_SEALED_DATA);
	KUNIT_EXPECT_MEMEQ(test, &mock->memory[0x100], "sdr_rdma", 8);
	KUNIT_EXPECT_EQ(test, mock_counter(SDR_CNT_RCV_ERRORS), 0);
}

/* Pieces of every size, and more of them than a scatterlist is made for. */
static void wire_sealed_body_is_opened_in_pieces(struct kunit *test)
{
	const struct bytes *packet = bytes_of(test, VECTOR_SEALED_DATA);
	struct sdr_frag *frags = kunit_kcalloc(test, packet->len, sizeof(*frags), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, frags);
	wire_sealed_packets_are_opened(test);
	for (u32 size = 1; size < packet->len; size++) {
		struct sdr_burst burst = {
			mock->from, { packet->data, frags }, packet->len, packet->len,
		};

		for (u32 i = 0; i * size < packet->len; i++)
			frags[i] = (struct sdr_frag){
				packet->data + i * size,
				packet->data + min((i + 1) * size, packet->len),
			};
		mock_receive_burst(&burst);
		KUNIT_ASSERT_EQ(test, mock_drops(SDR_DROP_DUPLICATE), size);
	}
}

static int wire_suite_init(struct kunit_suite *suite)
{
	return sdr_crypto_init();
}

static void wire_suite_exit(struct kunit_suite *suite)
{
	sdr_crypto_exit();
}

static struct kunit_case wire_cases[] = {
	KUNIT_CASE(wire_hello_is_written),
	KUNIT_CASE(wire_headers_are_written),
	KUNIT_CASE(wire_data_is_placed),
	KUNIT_CASE(wire_xor_parity_rebuilds),
	KUNIT_CASE(wire_mds_parity_rebuilds),
	KUNIT_CASE(wire_wrong_parity_places_nothing),
	KUNIT_CASE(wire_ack_is_written),
	KUNIT_CASE(wire_ack_of_unsent_packets_is_refused),
	KUNIT_CASE(wire_trimmed_header_is_returned),
	KUNIT_CASE(wire_returned_header_brings_a_resend),
	KUNIT_CASE(wire_slices_make_a_packet),
	KUNIT_CASE(wire_notice_is_answered_and_obeyed),
	KUNIT_CASE(wire_notice_is_written),
	KUNIT_CASE(wire_unknown_flow_is_answered),
	KUNIT_CASE(wire_restart_fails_requests),
	KUNIT_CASE(wire_datagram_is_written_and_read),
	KUNIT_CASE(wire_only_an_ack_may_trail),
	KUNIT_CASE(wire_echo_has_its_layout),
	KUNIT_CASE(wire_segments_are_written_and_read),
	KUNIT_CASE(wire_atomic_vectors_are_carried_out),
	KUNIT_CASE(wire_every_flip_and_cut_is_refused),
	KUNIT_CASE(wire_every_flip_and_cut_of_feedback_is_refused),
	KUNIT_CASE(wire_another_version_has_its_own_counter),
	KUNIT_CASE(wire_another_address_changes_no_byte),
	KUNIT_CASE(wire_sealed_hello_is_written),
	KUNIT_CASE(wire_sealed_packets_are_opened),
	KUNIT_CASE(wire_sealed_body_is_opened_in_pieces),
	{}
};

static struct kunit_suite wire_suite = {
	.name = "sdr_wire",
	.suite_init = wire_suite_init,
	.suite_exit = wire_suite_exit,
	.init = mock_init,
	.exit = mock_exit,
	.test_cases = wire_cases,
};

kunit_test_suite(wire_suite);
