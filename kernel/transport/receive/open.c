// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Decides whether a packet is genuine and new.
 *
 * The header's tag comes first, since it is cheap and needs no cipher. A number is noted only once
 * the body's tag is right too, so that a spoilt copy cannot keep the real packet out.
 */
#include "seal/window.h"
#include "transport/flow/lane.h"

#define PAGE_BYTES 4096
#define HEADER_COST 300
#define HALF_EPOCH (1u << (SDR_EPOCH_SHIFT - 1))

enum sdr_drop sdr_open_secret(struct sdr_rx *rx, struct sdr_host *host,
			      const struct sdr_origin *from)
{
	const struct sdr_hdr *hdr = rx->hdrs;
	enum sdr_drop drop = SDR_DROP_WRONG_MODE;

	rx->secret = NULL;
	if (likely(!!hdr->key_id == READ_ONCE(host->config->encryption))) {
		if (!hdr->key_id)
			return SDR_DROP_NONE;
		rx->secret = sdr_keyring_find(sdr_host_keyring(host), hdr->key_id);
		if (likely(rx->secret && (!sdr_type_is_loose(hdr->type) ||
					  hdr->lane == sdr_secret_check(rx->secret))))
			return SDR_DROP_NONE;
		drop = SDR_DROP_WRONG_KEY;
	}
	sdr_drv_log_mismatch(host, &from->peer, drop);
	return drop;
}

enum sdr_drop sdr_open_loose_header(struct sdr_rx *rx, struct sdr_host *host,
				    const struct sdr_origin *from)
{
	rx->number = sdr_loose_stamp(rx->hdrs);
	sdr_quantum_use(HEADER_COST);
	return sdr_loose_check(host, rx->secret, from, rx->hdrs, rx->wire, &rx->seal) ?
	       SDR_DROP_NONE : SDR_DROP_HEADER_CRC;
}

enum sdr_drop sdr_open_flow_header(struct sdr_rx *rx, struct sdr_flow *flow)
{
	const struct sdr_hdr *hdr = rx->hdrs;
	const bool numbered = sdr_type_is_numbered(hdr->type);
	u64 near = sdr_first_number(flow->peer_id);
	struct sdr_lane_keys *cache = NULL;

	if (likely(hdr->lane < sdr_flow_nr_lanes(flow))) {
		struct sdr_lane *lane = flow->lanes[hdr->lane];
		const struct sdr_replay *replay = &lane->receiver.replay;

		near = numbered ? READ_ONCE(replay->top_txn) : READ_ONCE(replay->top_control);
		/* The keys of an epoch that a stranger names must not push the present ones out. */
		if (hdr->txn - (u32)near + HALF_EPOCH < 2 * HALF_EPOCH)
			cache = &lane->incoming;
	}
	rx->number = sdr_seq_expand(hdr->txn, near);
	sdr_flow_incoming_seal(flow, hdr->lane, cache, rx->secret,
			       numbered ? SDR_SPACE_TRANSMISSION : SDR_SPACE_CONTROL, rx->number,
			       &rx->seal);
	sdr_quantum_use(HEADER_COST);
	return sdr_seal_fits(&rx->seal, rx->wire) ? SDR_DROP_NONE : SDR_DROP_HEADER_CRC;
}

static bool hold(struct sdr_rx *rx, struct sdr_seal *seal)
{
	rx->stalled = !sdr_seal_hold(seal);
	return !rx->stalled;
}

/* Room for a body's plaintext, or NULL. The kernel's ciphers stop at each page's end in the source
 * and in the target, so the target's either coincide with the source's or are avoided.
 */
static u8 *find_room(struct sdr_rx *rx, struct sdr_bytes from, u32 len)
{
	const size_t source = (size_t)from.data % PAGE_BYTES;
	const size_t next = (size_t)&rx->plain[rx->plain_used] % PAGE_BYTES;
	u32 start = rx->plain_used;

	if (source + len > PAGE_BYTES)
		start += (source - next) % PAGE_BYTES;
	else if (next + len > PAGE_BYTES)
		start += PAGE_BYTES - next;
	if (start + len > sizeof(rx->plain))
		return NULL;
	rx->plain_used = round_up(start + len, 16);
	return &rx->plain[start];
}

enum sdr_drop sdr_open_other(struct sdr_rx *rx, struct sdr_bytes *body)
{
	enum sdr_drop drop;

	if (!hold(rx, &rx->seal))
		return SDR_DROP_NO_MEMORY;
	rx->plain_used = 0;
	drop = sdr_open_body(&rx->seal, rx->number, rx->hdrs, &rx->wire->prefix.body_tag, body,
			     find_room(rx, *body, rx->hdrs->body_len));
	sdr_seal_release(&rx->seal);
	return drop;
}

static enum sdr_drop drop_for(enum sdr_novelty novelty)
{
	return novelty == SDR_NEW ? SDR_DROP_NONE :
	       novelty == SDR_SEEN ? SDR_DROP_DUPLICATE : SDR_DROP_REPLAY;
}

static enum sdr_novelty note_txn(struct sdr_replay *replay, u64 txn)
{
	return sdr_window_note(&replay->top_txn, replay->txns, ARRAY_SIZE(replay->txns), txn);
}

enum sdr_drop sdr_open_note_number(struct sdr_rx *rx, bool trimmed)
{
	struct sdr_receiver *receiver = &rx->lane->receiver;
	struct sdr_replay *replay = &receiver->replay;
	enum sdr_novelty novelty;

	spin_lock(&receiver->lock);
	if (trimmed)
		novelty = sdr_window_test(replay->top_txn, replay->txns, ARRAY_SIZE(replay->txns),
					  rx->number) ?:
			  sdr_window_note(&replay->top_trimmed, replay->trimmed,
					  ARRAY_SIZE(replay->trimmed), rx->number);
	else if (sdr_type_is_numbered(rx->hdrs->type))
		novelty = note_txn(replay, rx->number);
	else
		novelty = sdr_window_note(&replay->top_control, replay->controls,
					  ARRAY_SIZE(replay->controls), rx->number);
	spin_unlock(&receiver->lock);
	return drop_for(novelty);
}

/* Returns the data number in full. */
static u64 find_data_seal(struct sdr_lane *lane, const struct sdr_secret *secret, u32 wire_dsn,
			  struct sdr_seal *seal)
{
	const u64 dsn = sdr_seq_expand(wire_dsn, READ_ONCE(lane->receiver.arrivals.top_dsn));

	sdr_flow_incoming_seal(lane->flow, lane->index, &lane->incoming, secret, SDR_SPACE_DATA,
			       dsn, seal);
	return dsn;
}

bool sdr_open_begin_run(struct sdr_rx *rx)
{
	rx->plain_used = 0;
	rx->dsn = find_data_seal(rx->lane, rx->secret, rx->hdrs->dsn, &rx->data_seal);
	return hold(rx, &rx->data_seal);
}

enum sdr_drop sdr_open_data(struct sdr_rx *rx, u32 i, const struct sdr_wire_hdr *wire,
			    struct sdr_bytes *body)
{
	const struct sdr_hdr *hdr = &rx->hdrs[i];
	const u64 dsn = sdr_seq_expand(hdr->dsn, rx->dsn);
	u8 *to;

	if (i && (((dsn ^ rx->dsn) | ((rx->number + i) ^ rx->number)) >> SDR_EPOCH_SHIFT ||
		  !sdr_seal_fits(&rx->seal, wire)))
		return SDR_DROP_HEADER_CRC;
	to = sdr_drv_lend(hdr->body_len) ?: find_room(rx, *body, hdr->body_len);
	if (unlikely(!to))
		return SDR_DROP_NO_MEMORY;
	return sdr_open_body(&rx->data_seal, dsn, hdr, &wire->prefix.body_tag, body, to);
}

/* Several CRCs at once keep the CRC unit busy. */
static void check_crcs(struct sdr_rx *rx, u32 count)
{
	u32 i;

	sdr_bodies_crc(rx->bodies, count);
	for (i = 0; i < count; i++)
		if (cpu_to_be32(~rx->bodies[i].crc) != rx->crcs[i])
			rx->drops[i] = SDR_DROP_PAYLOAD_CRC;
}

void sdr_open_end_run(struct sdr_rx *rx, u32 count)
{
	struct sdr_receiver *receiver = &rx->lane->receiver;
	u32 i;

	sdr_seal_release(&rx->data_seal);
	memset(rx->drops, SDR_DROP_NONE, count);
	if (!rx->secret)
		check_crcs(rx, count);

	spin_lock(&receiver->lock);
	for (i = 0; i < count; i++) {
		enum sdr_novelty novelty;

		if (unlikely(rx->drops[i]))
			continue;
		novelty = note_txn(&receiver->replay, rx->number + i);
		/* On a much slower path. What is still missing cannot have been here before. */
		if (likely(novelty == SDR_NEW) ||
		    (novelty == SDR_FORGOTTEN &&
		     !sdr_arrivals_check(&receiver->arrivals, rx->hdrs[i].dsn)))
			continue;
		rx->drops[i] = drop_for(novelty);
		rx->hdrs[i].flags &= ~SDR_HDR_CODED;
	}
	spin_unlock(&receiver->lock);
}

enum sdr_drop sdr_open_whole(struct sdr_rx *rx, const struct sdr_hdr *hdr,
			     const union sdr_wire_body_tag *tag, const u8 **body, bool retired)
{
	const struct sdr_keyring *ring = sdr_host_keyring(rx->lane->flow->host);
	struct sdr_bytes bytes = sdr_bytes_at(*body);
	const struct sdr_secret *secret = NULL;
	struct sdr_seal seal;
	enum sdr_drop drop;
	u64 dsn;

	if (!!hdr->key_id != rx->lane->flow->sealed)
		return SDR_DROP_PAYLOAD_CRC;
	if (hdr->key_id) {
		secret = retired && READ_ONCE(ring->retired.id) == hdr->key_id ?
			 &ring->retired : sdr_keyring_find(ring, hdr->key_id);
		if (!secret)
			return SDR_DROP_WRONG_KEY;
	}
	dsn = find_data_seal(rx->lane, secret, hdr->dsn, &seal);
	if (!sdr_seal_hold(&seal))
		return SDR_DROP_NO_MEMORY;
	rx->plain_used = 0;
	drop = sdr_open_body(&seal, dsn, hdr, tag, &bytes, find_room(rx, bytes, hdr->body_len));
	sdr_seal_release(&seal);
	*body = bytes.data;
	return drop;
}
