// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "peer.h"
#include "transport/flow/flow.h"
#include "transport/header.h"

struct peer peer;

void peer_init(void)
{
	memset(&peer, 0, sizeof(peer));
}

void peer_fini(void)
{
	local_bh_disable();
	do
		sdr_quantum_begin();
	while (!sdr_arrivals_fini(&peer.arrivals));
	local_bh_enable();
}

static void hear_segment(struct sdr_segment *seg)
{
	const bool answers = seg->op == SDR_SEG_RESPONSE || seg->op == SDR_SEG_REPORT;

	seg->msn -= answers ? mock->ids.nonce : peer.ids.nonce;
	if (seg->op == SDR_SEG_RESPONSE && !WARN_ON(seg->len > MOCK_MEMORY - peer.fetched_bytes)) {
		memcpy(&peer.fetched[peer.fetched_bytes], seg->payload.data, seg->len);
		peer.fetched_bytes += seg->len;
	}
	seg->payload.data = NULL;
	if (seg->op == SDR_SEG_REPORT)
		peer.report = *seg;
	else if (seg->op != SDR_SEG_PROBE && !WARN_ON(peer.nr_heard == PEER_HEARD))
		peer.heard[peer.nr_heard++] = *seg;
}

/* Last words are a report too. */
static void hear_notice(const struct sdr_wire_notice *notice)
{
	const struct sdr_wire_end *end = (const struct sdr_wire_end *)notice->last_words;

	peer.report.msn = be32_to_cpu(end->msn) - mock->ids.nonce;
	peer.report.imm = end->refusal;
}

void peer_hear(const u8 *packet, u32 len)
{
	const u8 *pos = packet + SDR_HDR_BYTES;
	struct sdr_body body = { sdr_bytes_at(pos) };
	const struct sdr_wire_hdr *wire = (const struct sdr_wire_hdr *)packet;
	const struct sdr_seal clear = {};
	struct sdr_segment seg;
	struct sdr_hdr hdr;

	if (peer.deaf)
		return;
	if (WARN_ON(len < SDR_HDR_BYTES || sdr_header_get(packet, &hdr) ||
		    hdr.body_len > len - SDR_HDR_BYTES ||
		    (!hdr.key_id && hdr.type != SDR_PKT_RESTART &&
		     sdr_open_body(&clear, 0, &hdr, &wire->prefix.body_tag, &body.bytes, NULL))))
		return;
	if (!sdr_type_is_numbered(hdr.type) && hdr.type != SDR_PKT_ACK) {
		/* Of a notice's copies, the first is kept. */
		if (hdr.type != SDR_PKT_NOTICE || len != peer.control_len ||
		    memcmp(peer.control + SDR_HDR_BYTES, pos, len - SDR_HDR_BYTES)) {
			peer.control_len = min_t(u32, len, sizeof(peer.control));
			memcpy(peer.control, packet, peer.control_len);
		}
	} else if (hdr.type != SDR_PKT_ACK) {
		sdr_arrivals_note(&peer.arrivals, &hdr, 1, false, mock->now_ns);
	}
	if (hdr.type == SDR_PKT_NOTICE)
		hear_notice((const struct sdr_wire_notice *)pos);
	if (hdr.type != SDR_PKT_DATA || sdr_arrivals_claim(&peer.arrivals, hdr.dsn))
		return;
	body.len = hdr.body_len;
	while (sdr_segment_next(&body, &seg))
		hear_segment(&seg);
}

void peer_seal(u8 *packet, struct sdr_hdr *hdr, u64 id)
{
	const struct sdr_seal clear = { .clear_id = cpu_to_be32((u32)id) };

	hdr->flow_id = sdr_short_id(id);
	sdr_seal_packet(&clear, 0, packet, hdr);
}

static void seal_and_send(struct sdr_hdr *hdr)
{
	peer_seal(peer.packet, hdr, hdr->type == SDR_PKT_HELLO ? 0 : mock->ids.flow);
	mock_receive(peer.packet, SDR_HDR_BYTES + hdr->body_len);
}

bool peer_owes_ack(void)
{
	return peer.arrivals.unacked_packets;
}

void peer_ack(void)
{
	struct sdr_hdr hdr = {
		.type = SDR_PKT_ACK,
		.txn = peer.next_control++,
		.body_len = sdr_arrivals_ack_bytes(&peer.arrivals),
	};

	sdr_arrivals_put_ack(&peer.arrivals, peer.packet + SDR_HDR_BYTES, MOCK_BUDGET_MIB << 10,
			     MOCK_MAX_PACKET, mock->now_ns);
	seal_and_send(&hdr);
}

void peer_pair_as(struct kunit *test, const struct mock_ids *ours, const struct mock_ids *peers,
		  bool reliable)
{
	const struct sdr_wire_hello *heard = (const void *)(peer.control + SDR_HDR_BYTES);
	struct sdr_hdr hdr = { .type = SDR_PKT_HELLO, .body_len = sizeof(*heard) };

	peer.ids = *peers;
	peer.next_txn = round_down((u32)peers->flow, 64);
	peer.next_dsn = peers->flow;
	/* Past those of the vectors. */
	peer.next_control = peers->flow + 2;
	sdr_arrivals_init(&peer.arrivals, sdr_first_number(ours->flow), &peer.gaps);
	mock_connect(test, ours, peers->qpn, reliable);

	*(struct sdr_wire_hello *)(peer.packet + SDR_HDR_BYTES) = (struct sdr_wire_hello){
		.qpn = heard->sender_qpn,
		.sender_qpn = cpu_to_be32(peers->qpn),
		.echo_nonce = heard->sender_nonce,
		.sender_nonce = cpu_to_be32(peers->nonce),
		.sender_flow_id = cpu_to_be64(peers->flow),
		.echo_stamp = heard->sender_stamp,
		.free_kib = cpu_to_be32(MOCK_BUDGET_MIB << 10),
		.max_packet = cpu_to_be16(MOCK_MAX_PACKET),
		.flags = reliable ? 0 : SDR_HELLO_UNRELIABLE,
		.credit_kib = cpu_to_be32(MOCK_BUDGET_MIB << 10),
	};
	seal_and_send(&hdr);
	KUNIT_ASSERT_TRUE(test, mock->qp.pairing.paired);
	/* For the probe of the packet size. */
	peer_ack();
}

void peer_pair(struct kunit *test, bool reliable)
{
	static const struct mock_ids ours = { 0x100001234ULL, 5, 0x5000 };
	static const struct mock_ids peers = { 0x200005678ULL, 9, 0x9000 };

	peer_pair_as(test, &ours, &peers, reliable);
}

/* Never 0, and no piece of a message looks like another. */
static u8 pattern(u32 msn, u32 offset)
{
	return (msn * 37 + offset) % 251 + 1;
}

bool peer_pattern_is(const u8 *data, u32 msn, u32 len)
{
	for (u32 i = 0; i < len; i++)
		if (data[i] != pattern(msn, i))
			return false;
	return true;
}

void peer_transmit(u32 dsn, struct sdr_segment seg)
{
	const bool answers = seg.op == SDR_SEG_RESPONSE || seg.op == SDR_SEG_REPORT;
	u8 *payload = peer.packet + SDR_HDR_BYTES + SDR_UNIT_HDR_BYTES;
	struct sdr_hdr hdr = {
		.type = SDR_PKT_DATA,
		.txn = peer.next_txn++,
		.dsn = dsn,
		.body_len = SDR_UNIT_HDR_BYTES + seg.len,
	};

	for (u32 i = 0; i < seg.len; i++)
		payload[i] = seg.payload.data ? seg.payload.data[i] :
			     pattern(seg.msn, seg.offset + i);
	seg.qpn = mock->ids.qpn;
	seg.nonce = seg.nonce ?: mock->ids.nonce;
	seg.sender_nonce = seg.sender_nonce ?: peer.ids.nonce;
	seg.msn += answers ? peer.ids.nonce : mock->ids.nonce;
	if (seg.op == SDR_OP_SEND)
		seg.key += mock->ids.nonce;
	sdr_segment_put(peer.packet + SDR_HDR_BYTES, &seg);
	seal_and_send(&hdr);
}

u32 peer_send(struct sdr_segment seg)
{
	peer_transmit(peer.next_dsn, seg);
	return peer.next_dsn++;
}

struct sdr_segment seg_write(u32 msn, enum mock_key key, u64 addr, u32 total)
{
	return (struct sdr_segment){
		.op = SDR_OP_WRITE, .msn = msn, .key = key, .addr = addr,
		.total = total, .len = total,
	};
}

struct sdr_segment seg_send(u32 msn, u32 receive, u32 total)
{
	return (struct sdr_segment){
		.op = SDR_OP_SEND, .msn = msn, .key = receive, .total = total, .len = total,
		.flags = SDR_RNR_FOREVER << SDR_SEG_RNR_SHIFT,
	};
}

struct sdr_segment seg_read(u32 msn, u64 addr, u32 total)
{
	return (struct sdr_segment){
		.op = SDR_OP_READ, .msn = msn, .key = KEY_PLAIN, .addr = addr, .total = total,
	};
}

struct sdr_segment seg_fetch_add(u32 msn, u64 addr)
{
	static const struct sdr_wire_atomic one = { .operand = cpu_to_be64(1) };

	return (struct sdr_segment){
		.op = SDR_OP_FETCH_ADD, .msn = msn, .key = KEY_PLAIN, .addr = addr,
		.total = sizeof(u64), .len = sizeof(one), .payload = sdr_bytes_at(&one),
	};
}

struct sdr_segment seg_response(u32 msn, u32 total)
{
	return (struct sdr_segment){
		.op = SDR_SEG_RESPONSE, .msn = msn, .total = total, .len = total,
	};
}

struct sdr_segment seg_report(u32 msn)
{
	return (struct sdr_segment){ .op = SDR_SEG_REPORT, .msn = msn };
}

struct sdr_segment seg_piece(struct sdr_segment whole, u32 offset, u32 len)
{
	whole.offset = offset;
	whole.len = len;
	return whole;
}
