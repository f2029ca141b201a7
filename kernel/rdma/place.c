// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Storing payloads.
 *
 * A copy engine or another CPU finishes late and in any order. That is no different from a packet
 * that arrives late: a message's count rises only once the bytes are in memory.
 * An engine stores a payload in no set order, so it gets no WRITE, whose reader may be polling. Nor
 * does it get held data, whose memory a slow engine would keep beyond any budget.
 */
#include "rdma/internal.h"

static bool start_write(struct sdr_qp *qp, const struct sdr_sge *to, u32 access,
			const struct sdr_piece *piece)
{
	if (piece->held || piece->data.frag ||
	    !sdr_drv_mem_start_write(qp, to->key, to->addr, piece->data.data, access,
				     &piece->ticket))
		return false;
	qp->writes++;
	return true;
}

static inline void count_stored(struct sdr_qp *qp, const struct sdr_piece *piece, u32 *placed)
{
	if (placed)
		*placed += piece->ticket.len;
	if (!piece->held) {
		sdr_count(qp->host, SDR_CNT_PLACED_DIRECT_BYTES, piece->ticket.len);
		return;
	}
	sdr_count(qp->host, SDR_CNT_PLACED_HELD_BYTES, piece->ticket.len);
	sdr_hold_placed(qp, piece);
}

bool sdr_place_scattered(struct sdr_qp *qp, const struct sdr_sgl *sgl,
			 const struct sdr_piece *piece, u32 *placed)
{
	const u32 access = piece->ticket.response ? SDR_ACCESS_LOCAL_WRITE : SDR_RECEIVE_RIGHTS;
	const u32 len = piece->ticket.len;
	struct sdr_sge to;

	if (len >= SDR_MIN_OFFLOAD_BYTES && sdr_sgl_locate(sgl, piece->offset, len, &to) &&
	    start_write(qp, &to, access, piece))
		return true;
	if (!sdr_sgl_scatter(qp, sgl, piece->offset, piece->data, len, access))
		return false;
	count_stored(qp, piece, placed);
	return true;
}

bool sdr_place_remote(struct sdr_qp *qp, struct sdr_message *msg, const struct sdr_piece *piece)
{
	if (!sdr_drv_mem_write(qp, msg->key, msg->addr + piece->offset, piece->data,
			       piece->ticket.len, SDR_ACCESS_REMOTE_WRITE))
		return false;
	count_stored(qp, piece, &msg->placed);
	return true;
}

/* NULL if the message has failed in the meantime. */
static u32 *count_of(struct sdr_qp *qp, const struct sdr_ticket *ticket)
{
	struct sdr_tree *tree = ticket->response ? &qp->req.reads : &qp->resp.messages;
	struct sdr_node *node = sdr_tree_find(tree, ticket->msn);

	if (!node)
		return NULL;
	return ticket->response ? &container_of(node, struct sdr_request, node)->done :
				  &container_of(node, struct sdr_message, node)->placed;
}

void sdr_place_finish(struct sdr_qp *qp, const struct sdr_ticket *ticket)
{
	count_stored(qp, &(struct sdr_piece){ .ticket = *ticket }, count_of(qp, ticket));
}
