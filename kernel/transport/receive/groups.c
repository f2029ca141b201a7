// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The receiving side of erasure coding: from packets to the decoder, and from it to delivery.
 *
 * GRO hands over each port's packets together, so parity often passes data that is not lost. A
 * receiver that has other packets at hand therefore leaves decoding to the lane's timer.
 */
#include "transport/flow/lane.h"
#include "transport/header.h"

/* How long the decoder keeps a group that nothing arrives for. */
static u64 life_ns(const struct sdr_lane *lane)
{
	return sdr_flow_rtt_ns(lane->flow) + 100 * NSEC_PER_MSEC;
}

static void age_by(struct sdr_receiver *receiver, u64 when_ns)
{
	spin_lock(&receiver->lock);
	WRITE_ONCE(receiver->pool_ns, min(receiver->pool_ns, when_ns));
	spin_unlock(&receiver->lock);
}

void sdr_groups_age(struct sdr_lane *lane, u64 now_ns)
{
	const u64 life = life_ns(lane);
	u64 oldest_ns;

	spin_lock(&lane->receiver.lock);
	WRITE_ONCE(lane->receiver.pool_ns, SDR_NEVER);
	spin_unlock(&lane->receiver.lock);
	oldest_ns = sdr_decoder_expire(&lane->decoder, now_ns - min(life, now_ns));
	if (oldest_ns != SDR_NEVER)
		age_by(&lane->receiver, oldest_ns + life + life / 16);
}

static void take_rebuilt(struct sdr_rx *rx, const struct sdr_shard_copy *shard, u32 group, u8 flags)
{
	struct sdr_hdr hdr = { .type = SDR_PKT_DATA, .flags = flags };
	const struct sdr_wire_prefix *prefix = (const struct sdr_wire_prefix *)shard->data;
	const u8 *body = shard->data + SDR_PREFIX_BYTES;
	enum sdr_drop drop = SDR_DROP_PAYLOAD_CRC;
	struct sdr_lane *lane = rx->lane;
	struct sdr_host *host = lane->flow->host;

	sdr_header_get_prefix(prefix, &hdr);
	sdr_quantum_use(2000 + shard->len / 3);
	if (hdr.body_len <= shard->len - SDR_PREFIX_BYTES)
		drop = sdr_open_whole(rx, &hdr, &prefix->body_tag, &body, false);
	if (drop == SDR_DROP_PAYLOAD_CRC) {
		sdr_count(host, SDR_CNT_EC_DECODE_ERRORS, 1);
		sdr_drv_trace_decode_error(lane->link, group);
		return;
	}

	drop = drop ?: sdr_data_take_one(rx, &hdr, body, true);
	if (drop) {
		sdr_host_drop(host, drop);
		return;
	}
	sdr_count(host, SDR_CNT_EC_RECOVERED, 1);
	sdr_drv_trace_repair(lane->link, hdr.dsn, SDR_REPAIR_PARITY);
}

static void decode(struct sdr_rx *rx, u8 flags)
{
	struct sdr_decoder *dec = &rx->lane->decoder;
	struct sdr_shard_copy *shard;
	u32 group;

	while (READ_ONCE(dec->busy) && (shard = sdr_decoder_rebuild(dec, &group))) {
		take_rebuilt(rx, shard, group, flags);
		sdr_free(shard);
	}
}

bool sdr_groups_decode(struct sdr_lane *lane, struct sdr_rx *rx)
{
	if (likely(!READ_ONCE(lane->decoder.busy)))
		return false;

	rx->lane = lane;
	rx->now_ns = sdr_now_ns();
	/* The parity has been acknowledged, so the sender is about to give these packets up. */
	decode(rx, SDR_HDR_ACK_NOW);
	rx->lane = NULL;
	return READ_ONCE(lane->decoder.busy);
}

static void add(struct sdr_rx *rx, const struct sdr_member *members, u32 count)
{
	struct sdr_lane *lane = rx->lane;

	sdr_decoder_add(&lane->decoder, members, count, sdr_flow_pool_limit_bytes(lane->flow),
			rx->now_ns);
	if (READ_ONCE(lane->receiver.pool_ns) == SDR_NEVER)
		age_by(&lane->receiver, rx->now_ns + life_ns(lane));
	if (!rx->crowded)
		decode(rx, 0);
}

void sdr_groups_add_run(struct sdr_rx *rx, u32 count)
{
	u32 i, members = 0;

	/* A group needs a needless resend as much as any other member. */
	for (i = 0; i < count; i++) {
		const struct sdr_hdr *hdr = &rx->hdrs[i];

		if (hdr->flags & SDR_HDR_CODED &&
		    (!rx->drops[i] || rx->drops[i] == SDR_DROP_DUPLICATE))
			rx->members[members++] = (struct sdr_member){
				.bytes = rx->members[i].bytes,
				.len = hdr->body_len + SDR_PREFIX_BYTES,
				.group = hdr->group,
				.index = hdr->index,
			};
	}
	if (members)
		add(rx, rx->members, members);
}

enum sdr_drop sdr_groups_add_parity(struct sdr_rx *rx, const struct sdr_hdr *hdr,
				    struct sdr_bytes body)
{
	const struct sdr_member member = {
		.bytes = body,
		.len = hdr->body_len,
		.group = hdr->group,
		.index = hdr->index,
		.code = hdr->dsn >> 16,
		.k = hdr->dsn >> 8,
		.m = hdr->dsn,
	};

	if (member.len < SDR_PREFIX_BYTES || !sdr_parity_is_valid(&member))
		return SDR_DROP_MALFORMED;
	/* First, so that one ACK names the parity and what it rebuilt. */
	add(rx, &member, 1);
	sdr_data_acknowledge(rx, hdr);
	return SDR_DROP_NONE;
}
