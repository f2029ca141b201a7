// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Seals a batch where it lies, while the copy into it is still in the cache. A cipher that read the
 * application's pages would spare that copy, but costs more to set up for each of them.
 *
 * A body is sealed once, under its data number. A resend has those bytes and that tag already.
 */
#include "transport/flow/lane.h"
#include "transport/header.h"

static struct sdr_seal *seal_for(struct sdr_seal *pair, u64 number)
{
	return &pair[(number >> SDR_EPOCH_SHIFT) % 2];
}

static bool hold(struct sdr_lane *lane, const struct sdr_secret *secret, enum sdr_space space,
		 u64 first, struct sdr_seal *pair)
{
	struct sdr_seal *seal = seal_for(pair, first);
	const u64 last = first + SDR_BATCH_PACKETS;

	sdr_flow_outgoing_seal(lane, secret, space, first, seal);
	if (!sdr_seal_hold(seal))
		return false;
	if (likely(seal == seal_for(pair, last)))
		return true;
	sdr_flow_outgoing_seal(lane, secret, space, last, seal_for(pair, last));
	return sdr_seal_hold(seal_for(pair, last));
}

bool sdr_batch_hold_seals(struct sdr_fill *fill)
{
	struct sdr_batch_seals *seals = &fill->seals;
	struct sdr_lane *lane = fill->lane;
	const struct sdr_secret *secret;

	if (!sdr_host_secret(lane->flow->host, lane->flow->sealed, &secret))
		return false;
	if (secret && unlikely(secret->fingerprint != seals->fingerprint)) {
		/* What is under way could never be opened, nor be told from what follows. */
		if (secret->id == seals->key_id &&
		    lane->sender.recovery.peer_next_dsn != (u32)fill->next_dsn)
			sdr_flow_kill(lane->flow);
		seals->fingerprint = secret->fingerprint;
		seals->key_id = secret->id;
	}
	if (hold(lane, secret, SDR_SPACE_TRANSMISSION, lane->sender.recovery.history.next_txn,
		 seals->transmission) &&
	    (!secret || hold(lane, secret, SDR_SPACE_DATA, fill->next_dsn, seals->data)))
		return true;
	sdr_batch_release_seals(fill);
	return false;
}

void sdr_batch_release_seals(struct sdr_fill *fill)
{
	u32 i;

	for (i = 0; i < 2; i++) {
		sdr_seal_release(&fill->seals.transmission[i]);
		sdr_seal_release(&fill->seals.data[i]);
	}
}

static bool has_body_tag(const struct sdr_draft *draft)
{
	return unlikely(draft->resends) && draft->hdr.type == SDR_PKT_DATA;
}

/* Several CRCs at once keep the CRC unit busy. */
static void sum_bodies(struct sdr_fill *fill)
{
	const struct sdr_frame *frame = fill->batch.frames;
	struct sdr_body *body, *end = fill->bodies;
	const struct sdr_draft *draft;

	for (draft = fill->drafts; draft < fill->draft; draft++, frame++)
		if (!has_body_tag(draft))
			*end++ = (struct sdr_body){ sdr_bytes_at(frame->buf.data + SDR_HDR_BYTES),
						    draft->hdr.body_len,
						    sdr_wire_crc_seed(&draft->hdr) };
	sdr_bodies_crc(fill->bodies, end - fill->bodies);
	for (body = fill->bodies; body < end; body++)
		sdr_body_tag_set_crc((union sdr_wire_body_tag *)body->bytes.data - 1,
				     cpu_to_be32(~body->crc));
}

static void encrypt_bodies(struct sdr_fill *fill)
{
	const struct sdr_frame *frame = fill->batch.frames;
	struct sdr_batch_seals *seals = &fill->seals;
	const struct sdr_draft *draft;
	u64 txn = fill->first_txn;

	for (draft = fill->drafts; draft < fill->draft; draft++, frame++, txn++) {
		const bool data = draft->hdr.type == SDR_PKT_DATA;
		const u64 number = data ? sdr_seq_expand(draft->hdr.dsn, fill->next_dsn) : txn;
		const struct sdr_seal *seal = seal_for(data ? seals->data : seals->transmission,
						       number);

		/* The cipher fails only for lack of memory, but the bytes are then gone. */
		if (!has_body_tag(draft) &&
		    unlikely(!sdr_seal_body(seal, number, frame->buf.data, &draft->hdr)))
			sdr_flow_kill(fill->outlook.flow);
	}
	sdr_quantum_use(sdr_seal_cost(seal_for(seals->transmission, fill->first_txn),
				      fill->batch.count, fill->bytes));
}

void sdr_batch_seal(struct sdr_fill *fill, bool ack_now)
{
	const struct sdr_frame *frame = fill->batch.frames, *kept = frame;
	const u32 flow_id = sdr_short_id(fill->outlook.flow->peer_id);
	const u8 lane = fill->lane->index, path = fill->path, key_id = fill->seals.key_id;
	struct sdr_draft *draft, *end = fill->draft;
	u64 txn = fill->first_txn;
	u32 refs = 0;

	if (!fill->batch.count)
		return;
	fill->drafts[0].hdr.flags |= SDR_HDR_FIRST;
	if (ack_now)
		end[-1].hdr.flags |= SDR_HDR_ACK_NOW;
	if (key_id)
		encrypt_bodies(fill);
	else
		sum_bodies(fill);

	for (draft = fill->drafts; draft < end; draft++, frame++, txn++) {
		draft->hdr.flow_id = flow_id;
		draft->hdr.txn = txn;
		draft->hdr.lane = lane;
		draft->hdr.path = path;
		draft->hdr.key_id = key_id;
		sdr_header_put(frame->buf.data, &draft->hdr);
		sdr_seal_header(seal_for(fill->seals.transmission, txn),
				(struct sdr_wire_hdr *)frame->buf.data);

		if (!sdr_draft_has_data(draft))
			continue;
		if (refs && frame->buf.owner != kept->buf.owner) {
			sdr_drv_buf_get(&kept->buf, refs);
			refs = 0;
		}
		kept = frame;
		refs++;
	}
	if (refs)
		sdr_drv_buf_get(&kept->buf, refs);
}
