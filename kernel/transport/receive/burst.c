// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Takes a burst of datagrams apart, and checks each packet.
 *
 * DATA packets that were sent in a row form a run, which is opened, claimed and delivered as one.
 * They and parity are read where they lie. Only a control packet is joined if it came in pieces.
 */
#include "transport/flow/lane.h"
#include "transport/header.h"

#define ECN_MASK 3
#define PACKET_COST 300

/* What is left of one UDP payload. */
struct datagram {
	struct sdr_bytes bytes;
	u32 len;
};

static __always_inline struct datagram next_datagram(struct sdr_burst *burst)
{
	const u32 len = min(burst->len, burst->datagram_bytes);

	burst->len -= len;
	return (struct datagram){ sdr_bytes_take(&burst->bytes, len), len };
}

/* Moves on to the body. *@wire gets the header, perhaps in @spare, and *@shard where the part that
 * parity covers begins.
 */
static __always_inline enum sdr_drop read_header(struct datagram *datagram, struct sdr_hdr *hdr,
						 const struct sdr_wire_hdr **wire,
						 struct sdr_wire_hdr *spare,
						 struct sdr_bytes *shard)
{
	if (unlikely(datagram->len < SDR_HDR_BYTES))
		return SDR_DROP_SHORT_HEADER;
	*shard = datagram->bytes;
	sdr_bytes_take(shard, SDR_SHARD_OFFSET);
	*wire = (const void *)sdr_bytes_pull(&datagram->bytes, SDR_HDR_BYTES, spare);
	datagram->len -= SDR_HDR_BYTES;
	return sdr_header_get((const u8 *)*wire, hdr);
}

static void return_headers(struct sdr_rx *rx)
{
	sdr_lane_send_control(rx->lane, SDR_PKT_HO, rx->ho_packet,
			      SDR_HDR_BYTES + rx->nr_hos * sizeof(struct sdr_wire_ho));
	rx->nr_hos = 0;
}

void sdr_rx_flush(struct sdr_rx *rx)
{
	struct sdr_lane *lane = rx->lane;

	if (!lane)
		return;
	if (rx->nr_hos)
		return_headers(rx);
	rx->lane = NULL;
	sdr_lane_poll(lane);
}

static noinline enum sdr_drop switch_lane(struct sdr_rx *rx, struct sdr_flow *flow, u32 index)
{
	bool exists;

	if (unlikely(index >= sdr_flow_nr_lanes(flow))) {
		if (index >= SDR_MAX_LANES)
			return SDR_DROP_MALFORMED;
		spin_lock(&flow->lock);
		exists = sdr_flow_add_lanes(flow, index + 1);
		spin_unlock(&flow->lock);
		if (!exists)
			return SDR_DROP_NO_MEMORY;
	}
	sdr_rx_flush(rx);
	rx->lane = flow->lanes[index];
	rx->now_ns = sdr_now_ns();
	return SDR_DROP_NONE;
}

/* Makes the first header's lane rx->lane, if that header is genuine. */
static enum sdr_drop enter_lane(struct sdr_rx *rx, struct sdr_host *host,
				const struct sdr_origin *from)
{
	struct sdr_flow *flow = rx->lane ? rx->lane->flow : NULL;
	const struct sdr_hdr *hdr = rx->hdrs;
	enum sdr_drop drop;

	if (!flow || sdr_short_id(flow->id) != hdr->flow_id || flow->host != host)
		flow = sdr_flow_find(host, hdr->flow_id);
	if (unlikely(!flow || !sdr_flow_is_up(flow) || flow->sealed != !!hdr->key_id)) {
		sdr_restart_answer(host, from, hdr, rx->wire->tag);
		return SDR_DROP_NO_FLOW;
	}
	if (unlikely(!sdr_flow_joins(flow, from)))
		return SDR_DROP_WRONG_ADDRESS;
	drop = sdr_open_flow_header(rx, flow);
	if (drop || (rx->lane && rx->lane->flow == flow && rx->lane->index == hdr->lane))
		return drop;
	return switch_lane(rx, flow, hdr->lane);
}

/* Makes @body that of packet @i of the run. Returns its units, or 0 if it is malformed. */
static __always_inline u32 set_body(struct sdr_rx *rx, u32 i, const struct sdr_wire_hdr *wire,
				    struct sdr_bytes body)
{
	const struct sdr_wire_unit *unit = (const struct sdr_wire_unit *)body.data;
	const struct sdr_hdr *hdr = &rx->hdrs[i];

	rx->bodies[i] = (struct sdr_body){ body, hdr->body_len, sdr_wire_crc_seed(hdr) };
	rx->crcs[i] = wire->prefix.body_tag.crc;
	if (hdr->flags & SDR_HDR_CODED && hdr->index >= SDR_EC_MAX_K)
		return 0;
	if (likely(!body.frag && hdr->body_len >= SDR_UNIT_HDR_BYTES && unit->op &&
		   be16_to_cpu(unit->len) == hdr->body_len - SDR_UNIT_HDR_BYTES))
		return 1;
	return sdr_wire_count_units(body, hdr->body_len);
}

/* Whether packet @i, which is not the first, is as genuine as can be told before the run ends. */
static __always_inline bool open_next(struct sdr_rx *rx, u32 i, const struct sdr_wire_hdr *wire,
				      struct sdr_bytes *body)
{
	return rx->secret ? !sdr_open_data(rx, i, wire, body) : sdr_seal_fits(&rx->seal, wire);
}

static __always_inline bool follows(const struct sdr_hdr *hdr, const struct sdr_hdr *last)
{
	return hdr->type == SDR_PKT_DATA && hdr->txn == last->txn + 1 &&
	       hdr->flow_id == last->flow_id && hdr->lane == last->lane &&
	       hdr->path == last->path && hdr->key_id == last->key_id &&
	       !(hdr->flags & SDR_HDR_FIRST) && !(last->flags & SDR_HDR_ACK_NOW);
}

/* The usual case, with little work: takes up to @most datagrams that are like the last of the run's
 * @count, which is full and has one unit, while their headers lie in one piece. Returns how many.
 */
static noinline u32 add_alike(struct sdr_rx *rx, struct sdr_burst *burst, u32 count, u32 most)
{
	const u32 size = burst->datagram_bytes, len = size - SDR_HDR_BYTES;
	const u32 end = count + min(most, burst->len / size);
	struct sdr_hdr *hdr = &rx->hdrs[count];
	struct sdr_bytes at = burst->bytes;
	u32 i;

	for (i = count; i < end && !(hdr[-1].flags & SDR_HDR_ACK_NOW); i++, hdr++) {
		const u32 span = sdr_bytes_span(&at, size);
		const struct sdr_wire_hdr *wire = (const struct sdr_wire_hdr *)at.data;
		const struct sdr_frag *frag = span < size ? at.frag : NULL;
		struct sdr_bytes body = { at.data + SDR_HDR_BYTES, frag };
		const struct sdr_wire_unit *unit;

		if (span < SDR_HDR_BYTES + sizeof(*unit) || !sdr_header_get_next(at.data, hdr) ||
		    !open_next(rx, i, wire, &body))
			break;
		unit = (const struct sdr_wire_unit *)body.data;
		if (!unit->op || unit->len != cpu_to_be16(len - SDR_UNIT_HDR_BYTES))
			break;
		rx->members[i].bytes = (struct sdr_bytes){ at.data + SDR_SHARD_OFFSET, frag };
		rx->bodies[i] = (struct sdr_body){ body, len, sdr_wire_crc_seed(hdr) };
		rx->crcs[i] = wire->prefix.body_tag.crc;
		if (likely(!frag))
			at.data += size;
		else
			sdr_bytes_take(&at, size);
	}
	burst->bytes = at;
	burst->len -= (i - count) * size;
	return i - count;
}

/* Adds the datagrams that continue the run, whose one packet has so many @units, while the reserve
 * has @room for them. Returns its length.
 */
static noinline u32 extend_run(struct sdr_rx *rx, struct sdr_burst *burst, u32 units, int room)
{
	const u32 cost = burst->datagram_bytes + SDR_UNIT_RESERVE_BYTES;
	u32 count = 1, more = units;

	/* One that does not fit is opened twice, so each is expected to be like the last. */
	while (burst->len && units + max(more, 1u) <= SDR_RUN_PACKETS) {
		struct sdr_wire_hdr spare __uninitialized;
		struct sdr_hdr *hdr = &rx->hdrs[count];
		const struct sdr_wire_hdr *wire;
		struct sdr_bytes bytes;
		struct datagram datagram;
		u32 len;

		if (more == 1 && SDR_HDR_BYTES + hdr[-1].body_len == burst->datagram_bytes) {
			more = add_alike(rx, burst, count,
					 min(SDR_RUN_PACKETS - units, room / cost));
			count += more;
			units += more;
			room -= more * cost;
			more = 0;
			continue;
		}
		bytes = burst->bytes;
		datagram = next_datagram(burst);
		len = datagram.len;
		more = !read_header(&datagram, hdr, &wire, &spare, &rx->members[count].bytes) &&
		       datagram.len == hdr->body_len && follows(hdr, hdr - 1) &&
		       open_next(rx, count, wire, &datagram.bytes) ?
		       set_body(rx, count, wire, datagram.bytes) : 0;
		units += more;
		room -= len + more * SDR_UNIT_RESERVE_BYTES;
		if (unlikely(!more || units > SDR_RUN_PACKETS || room < 0)) {
			burst->bytes = bytes;
			burst->len += len;
			break;
		}
		count++;
	}
	return count;
}

/* The first header is read. Others of the burst join it, unless its datagram also has an ACK. */
static enum sdr_drop take_data(struct sdr_rx *rx, struct sdr_burst *burst, struct sdr_bytes body,
			       bool alone)
{
	enum sdr_drop drop = SDR_DROP_NONE;
	const u32 before = burst->len;
	u32 i, units, count = 1;
	u8 flags = 0;
	int room;

	if (unlikely(!sdr_open_begin_run(rx)))
		return SDR_DROP_NO_MEMORY;
	if (rx->secret)
		drop = sdr_open_data(rx, 0, rx->wire, &body);
	room = drop ? -1 : sdr_reserve_renew(rx);
	if (unlikely(room < 0)) {
		sdr_open_end_run(rx, 0);
		return drop ?: SDR_DROP_NO_MEMORY;
	}
	units = set_body(rx, 0, rx->wire, body);
	if (burst->len && units && !alone && room > 0)
		count = extend_run(rx, burst, units, room);
	sdr_quantum_use(PACKET_COST * count + (before - burst->len) / 3);
	sdr_open_end_run(rx, count);
	if (unlikely(!units))
		return rx->drops[0] ?: SDR_DROP_MALFORMED;

	for (i = 0; i < count; i++)
		flags |= rx->hdrs[i].flags;
	sdr_data_take_run(rx, count);
	if (flags & SDR_HDR_CODED)
		sdr_groups_add_run(rx, count);
	return SDR_DROP_NONE;
}

static enum sdr_drop take_trimmed(struct sdr_rx *rx, const struct sdr_hdr *hdr)
{
	struct sdr_wire_ho *hos = (struct sdr_wire_ho *)(rx->ho_packet + SDR_HDR_BYTES);
	const enum sdr_drop drop = sdr_open_note_number(rx, true);

	if (drop)
		return drop;
	hos[rx->nr_hos].txn = cpu_to_be32(hdr->txn);
	hos[rx->nr_hos].dsn = cpu_to_be32(hdr->dsn);
	sdr_count(rx->lane->flow->host, SDR_CNT_HO_RECEIVED, 1);
	if (++rx->nr_hos == SDR_MAX_HOS)
		return_headers(rx);
	return SDR_DROP_NONE;
}

static enum sdr_drop take_feedback(struct sdr_lane *lane, const struct sdr_hdr *hdr, const u8 *body)
{
	enum sdr_drop drop;

	spin_lock(&lane->sender.lock);
	if (hdr->type == SDR_PKT_ACK)
		drop = sdr_ack_receive(lane, body, hdr->body_len, sdr_now_ns());
	else
		drop = sdr_ho_receive(lane, body, hdr->body_len, sdr_now_ns());
	spin_unlock(&lane->sender.lock);
	return drop;
}

static noinline enum sdr_drop take_loose(struct sdr_rx *rx, struct sdr_host *host,
					 const struct sdr_origin *from, struct sdr_bytes bytes)
{
	enum sdr_drop drop = sdr_open_loose_header(rx, host, from);
	const struct sdr_hdr *hdr = rx->hdrs;

	if (drop)
		return drop;
	if (hdr->type == SDR_PKT_RESTART)
		return sdr_restart_receive(host, from, rx->wire);
	drop = sdr_open_other(rx, &bytes);
	if (!drop && hdr->type == SDR_PKT_DATAGRAM)
		drop = sdr_loose_admit(host, hdr);
	return drop ?: host->upper->unbound(host, from, hdr->type,
					    sdr_bytes_pull(&bytes, hdr->body_len, rx->plain),
					    hdr->body_len);
}

/* Every type of a flow but data. */
static noinline enum sdr_drop take_other(struct sdr_rx *rx, struct sdr_bytes bytes)
{
	const enum sdr_drop drop = sdr_open_other(rx, &bytes) ?: sdr_open_note_number(rx, false);
	const struct sdr_hdr *hdr = rx->hdrs;
	const u8 *body;

	if (drop)
		return drop;
	if (hdr->type == SDR_PKT_PARITY)
		return sdr_groups_add_parity(rx, hdr, bytes);

	body = sdr_bytes_pull(&bytes, hdr->body_len, rx->plain);
	switch (hdr->type) {
	case SDR_PKT_PROBE:
		sdr_data_acknowledge(rx, hdr);
		return SDR_DROP_NONE;
	case SDR_PKT_ACK:
	case SDR_PKT_HO:
		return take_feedback(rx->lane, hdr, body);
	case SDR_PKT_SLICE:
		return sdr_slices_receive(rx, hdr, body);
	case SDR_PKT_NOTICE:
		return sdr_notice_receive(rx->lane->flow, body, hdr->body_len);
	default:
		return sdr_notice_ack_receive(rx->lane->flow, body, hdr->body_len);
	}
}

/* Moves past the body of the packet whose header has been read. */
static enum sdr_drop take_packet(struct sdr_rx *rx, struct sdr_host *host, struct sdr_burst *burst,
				 struct datagram *datagram)
{
	const struct sdr_hdr *hdr = rx->hdrs;
	const bool trimmed = datagram->len < hdr->body_len;
	const u32 len = min_t(u32, datagram->len, hdr->body_len);
	const struct sdr_bytes body = sdr_bytes_take(&datagram->bytes, len);
	enum sdr_drop drop;

	datagram->len -= len;
	sdr_quantum_use(PACKET_COST + len / 3);
	if (unlikely(hdr->path >= SDR_MAX_PATHS || hdr->type < SDR_PKT_DATA ||
		     hdr->type > SDR_PKT_RESTART || (trimmed && !sdr_type_is_numbered(hdr->type))))
		return SDR_DROP_MALFORMED;

	drop = sdr_open_secret(rx, host, &burst->from);
	if (unlikely(drop))
		return drop;
	if (sdr_type_is_loose(hdr->type))
		return take_loose(rx, host, &burst->from, body);
	drop = enter_lane(rx, host, &burst->from);
	if (unlikely(drop))
		return drop;
	if (unlikely(trimmed))
		return take_trimmed(rx, hdr);
	if (hdr->type == SDR_PKT_DATA)
		return take_data(rx, burst, body, datagram->len);
	return take_other(rx, body);
}

/* It holds one packet, and perhaps an ACK behind it. */
static void take_datagram(struct sdr_rx *rx, struct sdr_host *host, struct sdr_burst *burst)
{
	const struct datagram start = { burst->bytes, burst->len };
	struct datagram datagram = next_datagram(burst);
	bool first = true;
	enum sdr_drop drop;

	do {
		drop = datagram.len > SDR_MAX_PACKET ? SDR_DROP_MALFORMED :
		       read_header(&datagram, rx->hdrs, &rx->wire, &rx->wire_copy,
				   &rx->members[0].bytes);
		if (!drop && !first && rx->hdrs[0].type != SDR_PKT_ACK)
			drop = SDR_DROP_MALFORMED;
		if (drop)
			datagram.len = 0;
		else
			drop = take_packet(rx, host, burst, &datagram);
		if (unlikely(rx->stalled)) {
			/* If only its ACK was left, the rest will count as a duplicate. */
			rx->stalled = false;
			burst->bytes = start.bytes;
			burst->len = start.len;
			sdr_quantum_yield();
			return;
		}
		if (unlikely(drop))
			sdr_host_drop(host, drop);
		first = !first;
	} while (datagram.len && !first);
}

void sdr_rx_burst(struct sdr_rx *rx, struct sdr_host *host, struct sdr_burst *burst)
{
	rx->marked = (burst->from.tclass & ECN_MASK) == ECN_MASK;
	rx->crowded = burst->len > burst->datagram_bytes;
	do
		take_datagram(rx, host, burst);
	while (burst->len && sdr_quantum_has_room());
}
