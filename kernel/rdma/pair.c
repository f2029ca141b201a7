// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Pairing.
 *
 * A QP says hello with a random nonce until a reply echoes it. The echo proves that the reply is
 * fresh and comes from the path, so only then are its nonce and its flow's terms believed. A
 * segment that carries the nonce proves as much. Until a segment has passed, a QP follows its peer
 * to a new nonce or another flow; after that it is bound, and a peer that begins anew is gone.
 */
#include "rdma/internal.h"

#define FIRST_RETRY_NS (5 * NSEC_PER_MSEC)
#define MAX_RETRY_NS (500 * NSEC_PER_MSEC)
/* With no work waiting, it is left to the peer to say hello when it is ready. */
#define IDLE_TRIES 10
#define STAMP_SHIFT 14

static void send_hello(struct sdr_qp *qp, const struct sdr_wire_hello *heard)
{
	const struct sdr_flow_key *key = sdr_flow_key(qp->source.flow);
	struct sdr_pairing *pairing = &qp->pairing;
	struct {
		struct sdr_wire_hdr hdr;
		struct sdr_wire_hello hello;
	} __packed packet = {};
	struct sdr_wire_hello *hello = &packet.hello;
	struct sdr_terms terms;

	sdr_flow_get_terms(qp->source.flow, &terms);
	hello->qpn = cpu_to_be32(qp->peer_qpn);
	hello->sender_qpn = cpu_to_be32(qp->qpn);
	hello->sender_nonce = cpu_to_be32(pairing->nonce);
	hello->flow_id = cpu_to_be64(terms.peer_id);
	hello->sender_flow_id = cpu_to_be64(terms.id);
	hello->sender_stamp = cpu_to_be64(sdr_now_ns());
	hello->free_kib = cpu_to_be32(terms.free_kib);
	hello->max_packet = cpu_to_be16(terms.max_packet);
	hello->tclass = key->peer_tclass;
	hello->sender_tclass = key->tclass;
	hello->flags = qp->reliable ? 0 : SDR_HELLO_UNRELIABLE;
	if (heard) {
		/* Only an answer can pair the peer, so one that never comes costs no credit. */
		sdr_credit_offer(qp, sdr_now_ns());
		hello->credit_kib = cpu_to_be32(min_t(u64, qp->credit.limit >> 10, U32_MAX));
		/* If the QP ends before it has paired, this is whom to tell. */
		if (!pairing->paired)
			pairing->peer_nonce = be32_to_cpu(heard->sender_nonce);
		hello->echo_nonce = heard->sender_nonce;
		hello->echo_stamp = heard->sender_stamp;
		if (pairing->paired && pairing->peer_nonce == be32_to_cpu(heard->sender_nonce))
			hello->flags |= SDR_HELLO_PAIRED;
	}
	sdr_flow_send_hello(qp->source.flow, (u8 *)&packet, sizeof(packet), pairing->hellos++);
}

static void schedule_retry(struct sdr_qp *qp, u64 now_ns)
{
	const u64 first_ns = max_t(u64, sdr_flow_rtt_ns(qp->source.flow) / 2, FIRST_RETRY_NS);
	u64 wait_ns = first_ns << qp->pairing.tries;

	/* A crowd that began together would otherwise overflow a small buffer at every try. */
	if (wait_ns > MAX_RETRY_NS)
		wait_ns = MAX_RETRY_NS - sdr_random() % (MAX_RETRY_NS / 4);
	qp->pairing.retry_ns = now_ns + wait_ns;
}

void sdr_pair_retry(struct sdr_qp *qp, u64 now_ns)
{
	struct sdr_pairing *pairing = &qp->pairing;

	pairing->retry_ns = SDR_NEVER;
	if (pairing->tries == IDLE_TRIES && !qp->req.sending)
		return;
	send_hello(qp, NULL);
	schedule_retry(qp, now_ns);
	pairing->tries = min(pairing->tries + 1, IDLE_TRIES);
}

void sdr_pair_start(struct sdr_qp *qp)
{
	qp->pairing = (struct sdr_pairing){ .hellos = qp->pairing.hellos };
	qp->req.credit = 0;
	while (!qp->pairing.nonce)
		qp->pairing.nonce = sdr_random();
	sdr_pair_retry(qp, sdr_now_ns());
}

void sdr_pair_insist(struct sdr_qp *qp)
{
	if (qp->pairing.paired || qp->pairing.retry_ns != SDR_NEVER)
		return;
	qp->pairing.tries = 0;
	schedule_retry(qp, sdr_now_ns());
}

void sdr_pair_remind(struct sdr_qp *qp)
{
	send_hello(qp, NULL);
}

void sdr_pair_with(struct sdr_qp *qp, u32 peer_nonce)
{
	if (qp->pairing.peer_nonce != peer_nonce) {
		qp->pairing.peer = SDR_PEER_PRESENT;
		qp->req.credit = 0;
	}
	qp->pairing.peer_nonce = peer_nonce;
	qp->pairing.paired = true;
	qp->pairing.retry_ns = SDR_NEVER;
	qp->watch.heard = true;
	qp->req.abandoned = false;
}

/* What was said on the old flow must not count on the new, so the nonce changes too. */
static enum sdr_drop move(struct sdr_qp *qp, u8 peer_tclass)
{
	struct sdr_flow_key key = *sdr_flow_key(qp->source.flow);

	key.peer_tclass = peer_tclass;
	if (sdr_qp_join(qp, &key))
		return SDR_DROP_NO_MEMORY;
	sdr_pair_start(qp);
	return SDR_DROP_NONE;
}

static enum sdr_agreement agree(struct sdr_qp *qp, const struct sdr_wire_hello *hello)
{
	const u64 sent_ns = be64_to_cpu(hello->echo_stamp);
	const struct sdr_terms terms = {
		.id = be64_to_cpu(hello->sender_flow_id),
		.peer_id = be64_to_cpu(hello->flow_id),
		.free_kib = be32_to_cpu(hello->free_kib),
		.max_packet = be16_to_cpu(hello->max_packet),
	};

	return sdr_flow_agree(qp->source.flow, &terms, sdr_now_ns() - sent_ns);
}

static u32 short_stamp(const struct sdr_wire_hello *hello)
{
	return be64_to_cpu(hello->sender_stamp) >> STAMP_SHIFT;
}

/* A peer that has begun anew leaves fresh hellos behind, which anyone may replay. They answer one
 * of ours from long ago, or were sent shortly before the one that paired the QP.
 */
static bool is_superseded(const struct sdr_qp *qp, const struct sdr_wire_hello *hello)
{
	return qp->pairing.paired && qp->pairing.peer_nonce != be32_to_cpu(hello->sender_nonce) &&
	       (sdr_now_ns() - be64_to_cpu(hello->echo_stamp) > SDR_MAX_RTT_NS ||
		qp->watch.hello_stamp - short_stamp(hello) - 1 < SDR_MAX_RTT_NS >> STAMP_SHIFT);
}

static enum sdr_drop take_hello(struct sdr_qp *qp, const struct sdr_wire_hello *hello)
{
	const struct sdr_flow_key *key = sdr_flow_key(qp->source.flow);
	const bool fresh = be32_to_cpu(hello->echo_nonce) == qp->pairing.nonce;
	const u32 peer_nonce = be32_to_cpu(hello->sender_nonce);
	struct sdr_pairing *pairing = &qp->pairing;
	struct sdr_terms own;

	sdr_flow_get_terms(qp->source.flow, &own);
	if (pairing->used) {
		if (peer_nonce != pairing->peer_nonce)
			return SDR_DROP_STALE_NONCE;
	} else if (own.retired) {
		/* An answer from here would have the peer retire the flow that serves its heir. */
		return move(qp, key->peer_tclass);
	} else if (fresh && hello->sender_tclass != key->peer_tclass) {
		return move(qp, hello->sender_tclass);
	} else if (fresh && hello->tclass == key->tclass) {
		const enum sdr_agreement agreement = agree(qp, hello);

		if (agreement == SDR_FLOW_IS_STALE)
			return move(qp, key->peer_tclass);
		if (agreement == SDR_AGREED && !is_superseded(qp, hello)) {
			sdr_pair_with(qp, peer_nonce);
			qp->watch.hello_stamp = short_stamp(hello);
		}
	}
	if (fresh && pairing->paired && pairing->peer_nonce == peer_nonce && !qp->req.reported) {
		qp->req.credit = max(qp->req.credit, (u64)be32_to_cpu(hello->credit_kib) << 10);
		qp->req.blocked = false;
	}
	/* Ends that cannot agree would otherwise answer each other's answers for ever. */
	if (fresh && !pairing->paired) {
		if (pairing->tries == IDLE_TRIES)
			return SDR_DROP_NONE;
		pairing->tries++;
	} else if (fresh && pairing->peer_nonce != peer_nonce) {
		return SDR_DROP_STALE_NONCE;
	}
	if (!(fresh && pairing->paired && hello->flags & SDR_HELLO_PAIRED))
		send_hello(qp, hello);
	sdr_pair_insist(qp);
	return SDR_DROP_NONE;
}

static bool is_from_peer(const struct sdr_qp *qp, const struct sdr_origin *from,
			 const struct sdr_wire_hello *hello)
{
	const struct sdr_flow_key *key = sdr_flow_key(qp->source.flow);

	return be32_to_cpu(hello->sender_qpn) == qp->peer_qpn &&
	       !(hello->flags & SDR_HELLO_UNRELIABLE) == qp->reliable &&
	       !memcmp(&from->peer, &key->peer, sizeof(key->peer)) &&
	       !memcmp(&from->local, &key->local, sizeof(key->local));
}

enum sdr_drop sdr_pair_hello(struct sdr_host *host, const struct sdr_origin *from, const u8 *body,
			     u32 len)
{
	struct sdr_wire_hello hello;
	enum sdr_drop drop;
	struct sdr_qp *qp;

	if (len < sizeof(hello))
		return SDR_DROP_MALFORMED;
	memcpy(&hello, body, sizeof(hello));
	if (!hello.sender_flow_id || !hello.sender_nonce)
		return SDR_DROP_MALFORMED;
	qp = sdr_drv_qp_find(host, be32_to_cpu(hello.qpn));
	if (!qp)
		return SDR_DROP_NO_QP;

	sdr_qp_lock(qp);
	if (qp->state != SDR_QP_CONNECTED) {
		drop = SDR_DROP_QP_STATE;
	} else if (!is_from_peer(qp, from, &hello)) {
		drop = SDR_DROP_WRONG_ADDRESS;
	} else {
		drop = take_hello(qp, &hello);
		sdr_qp_settle(qp);
	}
	sdr_qp_unlock_and_send(qp);
	return drop;
}
