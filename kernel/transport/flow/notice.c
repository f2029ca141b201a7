// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The end of a source.
 *
 * Sources share packets, and a packet's bytes never change, so a dead source's units cannot be
 * taken out of a resend. The peer must ignore them instead. A notice tells it to, and until that
 * is acknowledged, no packet with the source's mark is resent or covered by parity.
 *
 * Notices travel outside the window and the data numbers, so nothing can hold them up. One that
 * drains lets the peer take some more. If that has not all arrived in time, a second notice ends
 * it, so that a path that heals late delivers nothing.
 */
#include "transport/flow/lane.h"

/* Such a packet crosses any path. */
#define NOTICES_PER_PACKET 16
/* A notice carries the source's last report. The connection manager's farewell follows at once, in
 * this many copies, and makes the peer flush what is unreported, so a repeat would come too late.
 */
#define FIRST_COPIES 3
#define DRAIN_NS (2 * NSEC_PER_SEC)
#define DRAIN_ROUNDS 16

struct notice_packet {
	struct sdr_wire_hdr hdr;
	struct sdr_wire_notice notices[NOTICES_PER_PACKET];
} __packed;

static void withhold(struct sdr_notices *notices, struct sdr_notice *notice)
{
	if (notice->withholds)
		return;
	notice->withholds = true;
	notices->counts[notice->mark]++;
	WRITE_ONCE(notices->withheld_marks, notices->withheld_marks | BIT_ULL(notice->mark));
}

static void release(struct sdr_flow *flow, struct sdr_notice *notice)
{
	struct sdr_notices *notices = &flow->notices;
	u32 i;

	if (notice->withholds && !--notices->counts[notice->mark]) {
		WRITE_ONCE(notices->withheld_marks,
			   notices->withheld_marks & ~BIT_ULL(notice->mark));
		/* The first lane runs anyway, since the answer came by it. */
		for (i = 1; i < flow->nr_lanes; i++)
			sdr_lane_wake(flow->lanes[i]);
	}
	notice->withholds = false;
}

static void forget(struct sdr_notices *notices, struct sdr_notice *notice)
{
	sdr_tree_remove(&notices->pending, &notice->node);
	WRITE_ONCE(notices->count, notices->count - 1);
	sdr_free(notice);
}

bool sdr_notices_fini(struct sdr_notices *notices)
{
	while (notices->count && sdr_quantum_step(300))
		forget(notices, sdr_tree_entry(notices->pending.first, struct sdr_notice));
	return !notices->count;
}

static void put_notice(struct sdr_wire_notice *wire, const struct sdr_notice *notice)
{
	*wire = (struct sdr_wire_notice){
		.id = cpu_to_be32(notice->node.key),
		.flags = notice->draining ? SDR_NOTICE_DRAINING : 0,
	};
	memcpy(wire->last_words, notice->last_words, sizeof(wire->last_words));
}

static u32 to_ms(u64 ns)
{
	return div_u64(ns, NSEC_PER_MSEC);
}

static bool has_drained(const struct sdr_flow *flow, const struct sdr_notice *notice)
{
	u32 i;

	for (i = 0; i < flow->nr_lanes; i++)
		if (notice->lanes & BIT(i) &&
		    sdr_seq_before(READ_ONCE(flow->lanes[i]->sender.recovery.peer_next_dsn),
				   notice->end_dsn[i]))
			return false;
	return true;
}

static void begin_round(struct sdr_notices *notices, u64 now_ns)
{
	notices->round_ns = now_ns;
	WRITE_ONCE(notices->tag, 0);
}

/* A host that has lost the flow answers the first of several. */
static void send_notices(struct sdr_flow *flow, u16 entropy, struct sdr_wire_hdr *packet, u32 count)
{
	if (sdr_lane_send_from(flow->lanes[0], SDR_PKT_NOTICE, entropy, (u8 *)packet,
			       SDR_HDR_BYTES + count * sizeof(struct sdr_wire_notice)) &&
	    !READ_ONCE(flow->notices.tag))
		WRITE_ONCE(flow->notices.tag, packet->tag.mac);
}

static void enter(struct sdr_flow *flow, struct sdr_notice *notice, u32 flags)
{
	struct sdr_notices *notices = &flow->notices;
	const bool under_way = !has_drained(flow, notice);
	const u64 now_ns = sdr_now_ns();

	notice->draining = under_way && flags & SDR_END_DRAIN;
	notice->drain_end_ms = to_ms(now_ns + DRAIN_NS + DRAIN_ROUNDS * sdr_flow_rtt_ns(flow));
	/* Even a resent probe could set going what the peer holds. */
	if (under_way || flags & SDR_END_UNFINISHED)
		withhold(notices, notice);
	notice->recent = notices->count;
	if (!notice->recent)
		begin_round(notices, now_ns);
	notices->silent_rounds = 0;
	WRITE_ONCE(notices->count, notices->count + 1);
	sdr_tree_insert(&notices->pending, &notice->node, notices->next_id++);
}

void sdr_source_end(struct sdr_source *source, const void *last_words, u32 flags)
{
	struct sdr_notice *notice = source->notice;
	struct sdr_flow *flow = source->flow;
	struct sdr_wire_notice wire;
	int i;

	if (!notice)
		return;
	spin_lock(&flow->lock);
	if (!sdr_flow_is_up(flow)) {
		spin_unlock(&flow->lock);
		return;
	}
	source->notice = NULL;
	notice->mark = source->mark;
	notice->withholds = false;
	notice->acknowledged = false;
	memcpy(notice->last_words, last_words, sizeof(notice->last_words));
	enter(flow, notice, flags);
	put_notice(&wire, notice);
	sdr_lane_wake(flow->lanes[0]);
	spin_unlock(&flow->lock);
	for (i = 0; i < FIRST_COPIES; i++) {
		struct {
			struct sdr_wire_hdr hdr;
			struct sdr_wire_notice notice;
		} __packed packet = { .notice = wire };

		/* Like the farewell: first by the connection manager's port, then by others. */
		send_notices(flow, i ? sdr_lane_control_entropy(flow->lanes[0]) : 0, &packet.hdr,
			     1);
	}
}

static bool peer_was_heard(const struct sdr_flow *flow)
{
	u64 heard_ns = flow->congestion.est.back_stamp_ns;
	u32 i;

	for (i = 0; i < flow->nr_lanes; i++)
		heard_ns = max(heard_ns, READ_ONCE(flow->lanes[i]->receiver.last_ack_ns));
	return heard_ns > flow->notices.round_ns;
}

u64 sdr_notices_deadline_ns(const struct sdr_flow *flow)
{
	const struct sdr_notices *notices = &flow->notices;
	const u32 backoff = peer_was_heard(flow) ? 0 : notices->silent_rounds;
	const u64 wait_ns = sdr_probe_timeout_ns(sdr_flow_limit(flow, patience_ns), backoff);

	if (notices->cursor)
		return 0;
	return backoff * wait_ns >= SDR_REST_NS ? SDR_NEVER : notices->round_ns + wait_ns;
}

/* Returns whether the notice is to be sent again now. It may free it. */
static bool review(struct sdr_flow *flow, struct sdr_notice *notice, u64 now_ns)
{
	struct sdr_notices *notices = &flow->notices;
	const bool recent = notice->recent;

	if (notice->acknowledged && has_drained(flow, notice)) {
		forget(notices, notice);
		return false;
	}
	if (notice->draining && !sdr_seq_before(to_ms(now_ns), notice->drain_end_ms)) {
		notice->draining = false;
		notice->acknowledged = false;
		withhold(notices, notice);
		/* A new id, which this round has yet to reach. */
		sdr_tree_remove(&notices->pending, &notice->node);
		sdr_tree_insert(&notices->pending, &notice->node, notices->next_id++);
		return false;
	}
	notice->recent = false;
	return !recent && !notice->acknowledged;
}

static struct sdr_notice *next_in_round(struct sdr_notices *notices)
{
	struct sdr_node *done = sdr_tree_floor(&notices->pending, notices->cursor - 1);

	return sdr_tree_entry(done ? sdr_tree_next(done) : notices->pending.first,
			      struct sdr_notice);
}

/* Returns how many notices it has put in @packet. */
static u32 continue_round(struct sdr_flow *flow, struct notice_packet *packet, u64 now_ns)
{
	struct sdr_notices *notices = &flow->notices;
	struct sdr_notice *notice;
	u32 i, count = 0;

	if (!notices->cursor) {
		notices->silent_rounds = peer_was_heard(flow) ? 0 : notices->silent_rounds + 1;
		begin_round(notices, now_ns);
		notices->cursor = 1;
	}
	for (i = 0; i < NOTICES_PER_PACKET && (notice = next_in_round(notices)); i++) {
		notices->cursor = notice->node.key + 1;
		if (review(flow, notice, now_ns))
			put_notice(&packet->notices[count++], notice);
	}
	if (!next_in_round(notices))
		notices->cursor = 0;
	return count;
}

void sdr_notices_repeat(struct sdr_flow *flow, u64 now_ns)
{
	struct notice_packet packet;
	u32 count = 0;

	spin_lock(&flow->lock);
	if (flow->notices.count && now_ns >= sdr_notices_deadline_ns(flow))
		count = continue_round(flow, &packet, now_ns);
	spin_unlock(&flow->lock);

	sdr_quantum_use(500 * NOTICES_PER_PACKET);
	if (count)
		send_notices(flow, sdr_lane_control_entropy(flow->lanes[0]), &packet.hdr, count);
}

enum sdr_drop sdr_notice_receive(struct sdr_flow *flow, const u8 *body, u32 len)
{
	const struct sdr_wire_notice *wire = (const struct sdr_wire_notice *)body;
	const u32 count = len / sizeof(*wire);
	struct {
		struct sdr_wire_hdr hdr;
		__be32 ids[NOTICES_PER_PACKET];
	} __packed answer;
	u32 i;

	if (!count || count > NOTICES_PER_PACKET || len % sizeof(*wire))
		return SDR_DROP_MALFORMED;
	for (i = 0; i < count; i++) {
		flow->host->upper->last_words(flow->host, flow, wire[i].last_words,
					      wire[i].flags & SDR_NOTICE_DRAINING);
		answer.ids[i] = wire[i].id;
	}
	sdr_lane_send_control(flow->lanes[0], SDR_PKT_NOTICE_ACK, (u8 *)&answer,
			      SDR_HDR_BYTES + count * sizeof(answer.ids[0]));
	return SDR_DROP_NONE;
}

enum sdr_drop sdr_notice_ack_receive(struct sdr_flow *flow, const u8 *body, u32 len)
{
	struct sdr_notices *notices = &flow->notices;
	__be32 id;

	if (!len || len > NOTICES_PER_PACKET * sizeof(id) || len % sizeof(id))
		return SDR_DROP_MALFORMED;
	spin_lock(&flow->lock);
	for (; len; len -= sizeof(id), body += sizeof(id)) {
		struct sdr_notice *notice;
		struct sdr_node *node;

		memcpy(&id, body, sizeof(id));
		node = sdr_tree_find(&notices->pending,
				     sdr_seq_expand(be32_to_cpu(id), notices->next_id));
		if (!node)
			continue;
		notice = container_of(node, struct sdr_notice, node);
		release(flow, notice);
		notice->acknowledged = true;
		if (!notice->draining)
			forget(notices, notice);
	}
	notices->silent_rounds = 0;
	spin_unlock(&flow->lock);
	return SDR_DROP_NONE;
}
