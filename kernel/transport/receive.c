// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The receive path. A packet is checked in full, and all memory that it could need is at hand,
 * before its data number is claimed: from then on it will be acknowledged, and must not be lost.
 */
#include "transport/flow.h"

#define ECN_MASK 3
#define MAX_HOS 64
/* A DATA packet, and an ACK behind it. */
#define PACKETS_PER_DATAGRAM 2

/* Memory for one packet, used only when the allocator fails. */
struct reserve {
	atomic64_t users;
	u32 used;
	u8 bytes[SDR_RESERVE_BYTES] __aligned(8);
};

static_assert(sizeof(struct reserve) <= 32768, "larger atomic allocations fail too readily");

struct piece {
	struct reserve *reserve;	/* NULL if it came from the allocator. */
	size_t bytes;			/* 0 if it is an account's, and so cannot be reused. */
};

struct sdr_rx {
	struct sdr_flow *flow;		/* Of the current batch. */
	struct reserve *reserve;
	u64 now_ns;
	u32 nr_hos;
	u8 ho_packet[SDR_HDR_BYTES + MAX_HOS * sizeof(struct sdr_wire_ho)];
	struct sdr_decoding decoding;
};

size_t sdr_rx_bytes(void)
{
	return sizeof(struct sdr_rx);
}

static void reserve_put(struct reserve *reserve)
{
	if (reserve && atomic64_dec_and_test(&reserve->users))
		sdr_free(reserve);
}

void sdr_rx_fini(struct sdr_rx *rx)
{
	reserve_put(rx->reserve);
	rx->reserve = NULL;
}

static noinline bool reserve_renew(struct sdr_rx *rx)
{
	if (rx->reserve && atomic64_read(&rx->reserve->users) > 1)
		sdr_rx_fini(rx);
	if (!rx->reserve) {
		rx->reserve = sdr_alloc(sizeof(*rx->reserve));
		if (!rx->reserve)
			return false;
		atomic64_set(&rx->reserve->users, 1);
	}
	rx->reserve->used = 0;
	return true;
}

void *sdr_rx_alloc(struct sdr_rx *rx, struct sdr_account *account, u32 bytes)
{
	struct reserve *reserve = rx->reserve;
	struct piece *piece;

	bytes = round_up(sizeof(*piece) + bytes, 8);
	piece = account ? sdr_drv_account_alloc(account, bytes) : sdr_alloc(bytes);
	if (piece) {
		*piece = (struct piece){ .bytes = account ? 0 : bytes };
		return piece + 1;
	}
	piece = (struct piece *)&reserve->bytes[reserve->used];
	piece->reserve = reserve;
	reserve->used += bytes;
	WARN_ON_ONCE(reserve->used > sizeof(reserve->bytes));
	atomic64_add(1, &reserve->users);
	return piece + 1;
}

void sdr_rx_release(void *ptr)
{
	struct piece *piece = (struct piece *)ptr - 1;

	if (piece->reserve)
		reserve_put(piece->reserve);
	else
		sdr_recycle(piece, piece->bytes);
}

void sdr_host_drop(struct sdr_host *host, enum sdr_drop reason)
{
	sdr_count(host, sdr_drop_counter(reason), 1);
	/* The rest are well-formed packets that came too early, too late or twice. */
	if (reason <= SDR_DROP_MALFORMED)
		sdr_count(host, SDR_CNT_RCV_ERRORS, 1);
	sdr_drv_trace_drop(host, reason);
}

static void return_headers(struct sdr_rx *rx)
{
	sdr_flow_answer(rx->flow, SDR_PKT_HO, rx->ho_packet,
			SDR_HDR_BYTES + rx->nr_hos * sizeof(struct sdr_wire_ho));
	rx->nr_hos = 0;
}

void sdr_rx_flush(struct sdr_rx *rx)
{
	struct sdr_flow *flow = rx->flow;

	if (!flow)
		return;
	if (rx->nr_hos)
		return_headers(rx);
	rx->flow = NULL;
	sdr_flow_run(flow);
}

static enum sdr_drop take_trimmed(struct sdr_rx *rx, const struct sdr_hdr *hdr)
{
	struct sdr_wire_ho *hos = (struct sdr_wire_ho *)(rx->ho_packet + SDR_HDR_BYTES);

	hos[rx->nr_hos].txn = cpu_to_be32(hdr->txn);
	hos[rx->nr_hos].dsn = cpu_to_be32(hdr->dsn);
	sdr_count(rx->flow->host, SDR_CNT_HO_RECEIVED, 1);
	if (++rx->nr_hos == MAX_HOS)
		return_headers(rx);
	return SDR_DROP_NONE;
}

/* Claims the packet's numbers. @from is NULL if it was rebuilt. */
static __always_inline enum sdr_drop claim(struct sdr_rx *rx, const struct sdr_hdr *hdr,
					   const struct sdr_origin *from, const u8 type)
{
	struct sdr_flow *flow = rx->flow;
	enum sdr_drop drop = SDR_DROP_NONE;

	spin_lock(&flow->lock);
	if (type == SDR_PKT_DATA)
		drop = sdr_arrivals_claim(&flow->arrivals, hdr->dsn);
	if (likely(drop == SDR_DROP_NONE || drop == SDR_DROP_DUPLICATE)) {
		if (from && unlikely((from->tclass & ECN_MASK) == ECN_MASK))
			flow->arrivals.ce_packets++;
		if (sdr_arrivals_note(&flow->arrivals, hdr, !from, rx->now_ns) ||
		    hdr->flags & SDR_HDR_ACK_NOW)
			flow->ack_ns = min(flow->ack_ns, rx->now_ns);
		else if (flow->ack_ns == SDR_NEVER)
			flow->ack_ns = rx->now_ns + sdr_flow_ack_delay_ns(flow);
	}
	if ((hdr->flags & SDR_HDR_CODED || type == SDR_PKT_PARITY) && flow->pool_ns == SDR_NEVER)
		flow->pool_ns = rx->now_ns + sdr_flow_pool_life_ns(flow);
	spin_unlock(&flow->lock);
	return drop;
}

static __always_inline enum sdr_drop take_data(struct sdr_rx *rx, const struct sdr_hdr *hdr,
					       const u8 *body, const struct sdr_origin *from)
{
	enum sdr_drop drop;

	if (!sdr_upper_check(body, hdr->body_len))
		return SDR_DROP_MALFORMED;
	if (unlikely(!rx->reserve || rx->reserve->used) && !reserve_renew(rx))
		return SDR_DROP_NO_MEMORY;
	drop = claim(rx, hdr, from, SDR_PKT_DATA);
	if (drop == SDR_DROP_NONE)
		sdr_upper_deliver(rx, rx->flow->host, rx->flow, body, hdr->body_len);
	return drop;
}

static void take_rebuilt(struct sdr_rx *rx, const u8 *shard, u32 len, u32 group)
{
	struct sdr_hdr hdr = { .type = SDR_PKT_DATA };
	const u8 *body = shard + SDR_PREFIX_BYTES;
	struct sdr_flow *flow = rx->flow;
	enum sdr_drop drop;

	sdr_wire_get_prefix((const struct sdr_wire_prefix *)shard, &hdr);
	if (hdr.body_len > len - SDR_PREFIX_BYTES ||
	    hdr.body_crc != sdr_wire_body_crc(&hdr, body)) {
		sdr_count(flow->host, SDR_CNT_EC_DECODE_ERRORS, 1);
		sdr_drv_trace_decode_error(flow->link, group);
		return;
	}
	drop = take_data(rx, &hdr, body, NULL);
	if (drop) {
		sdr_host_drop(flow->host, drop);
		return;
	}
	sdr_count(flow->host, SDR_CNT_EC_RECOVERED, 1);
	sdr_drv_trace_repair(flow->link, hdr.dsn, SDR_REPAIR_PARITY);
}

static void decode(struct sdr_rx *rx, const struct sdr_member *member)
{
	struct sdr_decoding *work = &rx->decoding;
	u32 i, rebuilt;

	rebuilt = sdr_decoder_add(&rx->flow->decoder, member, sdr_flow_pool_limit_bytes(rx->flow),
				  rx->now_ns, work);
	for (i = 0; i < rebuilt; i++) {
		take_rebuilt(rx, work->rebuilt[i], work->len, member->group);
		sdr_free(work->rebuilt[i]);
	}
}

static noinline enum sdr_drop take_coded(struct sdr_rx *rx, const struct sdr_hdr *hdr,
					 const u8 *body, const struct sdr_origin *from)
{
	const struct sdr_member member = {
		.data = body - SDR_PREFIX_BYTES,
		.len = hdr->body_len + SDR_PREFIX_BYTES,
		.group = hdr->group,
		.index = hdr->index,
	};
	enum sdr_drop drop;

	if (!sdr_member_is_valid(&member))
		return SDR_DROP_MALFORMED;
	drop = take_data(rx, hdr, body, from);
	/* The group needs a needless resend as much as any other member. */
	if (drop == SDR_DROP_NONE || drop == SDR_DROP_DUPLICATE)
		decode(rx, &member);
	return drop;
}

static enum sdr_drop take_parity(struct sdr_rx *rx, const struct sdr_hdr *hdr, const u8 *body,
				 const struct sdr_origin *from)
{
	const struct sdr_member member = {
		.data = body,
		.len = hdr->body_len,
		.group = hdr->group,
		.index = hdr->index,
		.code = hdr->dsn >> 16,
		.k = hdr->dsn >> 8,
		.m = hdr->dsn,
	};

	if (!member.code || member.len < SDR_PREFIX_BYTES || !sdr_member_is_valid(&member))
		return SDR_DROP_MALFORMED;
	/* First, so that no ACK names the parity but not what it rebuilt. */
	decode(rx, &member);
	return claim(rx, hdr, from, SDR_PKT_PARITY);
}

/* The slice that completes a packet is acknowledged only if the packet is taken. */
static enum sdr_drop take_slice(struct sdr_rx *rx, const struct sdr_hdr *hdr, const u8 *body,
				const struct sdr_origin *from)
{
	struct sdr_partial *whole;
	enum sdr_drop drop = sdr_slices_add(rx->flow, hdr, body, &whole);
	struct sdr_hdr data = *hdr;

	if (!whole) {
		if (drop == SDR_DROP_NONE || drop == SDR_DROP_DUPLICATE)
			claim(rx, hdr, from, SDR_PKT_SLICE);
		return drop;
	}
	data.body_len = whole->len;
	if (whole->crc == sdr_wire_body_crc(&data, whole->body))
		drop = take_data(rx, &data, whole->body, from);
	else
		drop = SDR_DROP_PAYLOAD_CRC;
	sdr_slices_put(rx->flow, whole, drop == SDR_DROP_NO_MEMORY);
	return drop;
}

static enum sdr_drop take_feedback(struct sdr_rx *rx, const struct sdr_hdr *hdr, const u8 *body)
{
	struct sdr_flow *flow = rx->flow;
	enum sdr_drop drop;

	spin_lock(&flow->lock);
	if (hdr->type == SDR_PKT_ACK)
		drop = sdr_ack_receive(flow, body, hdr->body_len, sdr_now_ns());
	else
		drop = sdr_ho_receive(flow, body, hdr->body_len, sdr_now_ns());
	spin_unlock(&flow->lock);
	return drop;
}

static noinline bool switch_flow(struct sdr_rx *rx, struct sdr_host *host, u64 id)
{
	struct sdr_flow *flow = sdr_flow_find(host, id);
	bool established;

	if (!flow)
		return false;
	spin_lock(&flow->lock);
	established = sdr_flow_is_up(flow);
	spin_unlock(&flow->lock);
	if (!established)
		return false;
	sdr_rx_flush(rx);
	rx->flow = flow;
	rx->now_ns = sdr_now_ns();
	return true;
}

static inline enum sdr_drop enter_flow(struct sdr_rx *rx, struct sdr_host *host,
				       const struct sdr_origin *from, u64 id)
{
	const struct sdr_flow *flow = rx->flow;

	if ((!flow || flow->id != id || flow->host != host) && !switch_flow(rx, host, id))
		return SDR_DROP_NO_FLOW;
	return sdr_flow_joins(rx->flow, from) ? SDR_DROP_NONE : SDR_DROP_WRONG_ADDRESS;
}

/* Every type but whole data. */
static noinline enum sdr_drop take_other(struct sdr_rx *rx, struct sdr_host *host,
					 const struct sdr_origin *from, const struct sdr_hdr *hdr,
					 const u8 *body, bool trimmed)
{
	const bool unbound = hdr->type == SDR_PKT_HELLO || hdr->type == SDR_PKT_DATAGRAM ||
			     hdr->type == SDR_PKT_RESTART;
	enum sdr_drop drop;

	if (hdr->type < SDR_PKT_DATA || hdr->type > SDR_PKT_RESTART ||
	    (trimmed && !sdr_type_is_numbered(hdr->type)))
		return SDR_DROP_MALFORMED;
	drop = unbound ? SDR_DROP_NONE : enter_flow(rx, host, from, hdr->flow_id);
	if (drop)
		return drop;
	if (trimmed)
		return take_trimmed(rx, hdr);
	if (hdr->body_crc != sdr_wire_body_crc(hdr, body))
		return SDR_DROP_PAYLOAD_CRC;

	switch (hdr->type) {
	case SDR_PKT_PARITY:
		return take_parity(rx, hdr, body, from);
	case SDR_PKT_PROBE:
		return claim(rx, hdr, from, SDR_PKT_PROBE);
	case SDR_PKT_ACK:
	case SDR_PKT_HO:
		return take_feedback(rx, hdr, body);
	case SDR_PKT_SLICE:
		return take_slice(rx, hdr, body, from);
	case SDR_PKT_NOTICE:
		return sdr_notice_receive(rx->flow, body, hdr->body_len);
	case SDR_PKT_NOTICE_ACK:
		return sdr_notice_ack_receive(rx->flow, body, hdr->body_len);
	case SDR_PKT_RESTART:
		return sdr_restart_receive(host, from, hdr->flow_id);
	default:
		return sdr_upper_unbound(host, from, hdr->type, body, hdr->body_len);
	}
}

static enum sdr_drop take_packet(struct sdr_rx *rx, struct sdr_host *host,
				 const struct sdr_origin *from, const struct sdr_hdr *hdr,
				 const u8 *body, bool trimmed)
{
	enum sdr_drop drop;

	if (unlikely(hdr->path >= SDR_MAX_PATHS))
		return SDR_DROP_MALFORMED;
	if (hdr->type != SDR_PKT_DATA || trimmed)
		return take_other(rx, host, from, hdr, body, trimmed);
	drop = enter_flow(rx, host, from, hdr->flow_id);
	if (drop)
		return drop;
	if (unlikely(hdr->body_crc != sdr_wire_body_crc(hdr, body)))
		return SDR_DROP_PAYLOAD_CRC;
	if (hdr->flags & SDR_HDR_CODED)
		return take_coded(rx, hdr, body, from);
	return take_data(rx, hdr, body, from);
}

void sdr_rx_packet(struct sdr_rx *rx, struct sdr_host *host, const struct sdr_origin *from,
		   const u8 *data, u32 len)
{
	u32 n = PACKETS_PER_DATAGRAM;
	enum sdr_drop drop;
	struct sdr_hdr hdr;

	do {
		drop = sdr_wire_get_header(data, len, &hdr);
		/* The driver has judged the datagram by its first packet. */
		if (!drop && n < PACKETS_PER_DATAGRAM && hdr.type != SDR_PKT_ACK)
			drop = SDR_DROP_MALFORMED;
		if (drop) {
			sdr_host_drop(host, drop);
			return;
		}
		data += SDR_HDR_BYTES;
		len -= SDR_HDR_BYTES;
		drop = take_packet(rx, host, from, &hdr, data, len < hdr.body_len);
		if (unlikely(drop)) {
			sdr_host_drop(host, drop);
			if (drop == SDR_DROP_NO_FLOW)
				sdr_restart_answer(host, from, &hdr);
		}
		if (len < hdr.body_len)
			return;
		data += hdr.body_len;
		len -= hdr.body_len;
	} while (len && --n);
}
