// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Storing payloads.
 *
 * A copy engine finishes late and in any order. To the rest of the layer, that is no different from
 * a packet that arrives late: a message's count rises only once the bytes are in memory.
 */
#include "rdma/internal.h"

static inline bool start_write(struct sdr_qp *qp, u32 key, u64 addr, u32 access,
			       const struct sdr_piece *piece)
{
	if (!sdr_drv_mem_start_write(qp, key, addr, piece->data, access, &piece->ticket))
		return false;
	qp->writes++;
	if (piece->ticket.held)
		list_del_init(&piece->ticket.held->link);
	return true;
}

static inline void count_stored(struct sdr_qp *qp, const struct sdr_ticket *ticket, u32 *placed)
{
	if (placed)
		*placed += ticket->len;
	if (!ticket->held) {
		sdr_count(qp->host, SDR_CNT_PLACED_DIRECT_BYTES, ticket->len);
		return;
	}
	sdr_count(qp->host, SDR_CNT_PLACED_HELD_BYTES, ticket->len);
	sdr_hold_release(qp, ticket->held);
}

bool sdr_place_scattered(struct sdr_qp *qp, const struct sdr_sgl *sgl,
			 const struct sdr_piece *piece, u32 *placed)
{
	const u32 len = piece->ticket.len;
	struct sdr_sge to;

	if (len >= SDR_MIN_OFFLOAD_BYTES && sdr_sgl_locate(sgl, piece->offset, len, &to) &&
	    start_write(qp, to.key, to.addr, SDR_ACCESS_LOCAL_WRITE, piece))
		return true;
	if (!sdr_sgl_scatter(qp, sgl, piece->offset, piece->data, len))
		return false;
	count_stored(qp, &piece->ticket, placed);
	return true;
}

bool sdr_place_remote(struct sdr_qp *qp, struct sdr_message *msg, const struct sdr_piece *piece)
{
	const u64 addr = msg->addr + piece->offset;
	const u32 len = piece->ticket.len;
	const bool closing = piece->offset + len == msg->total;

	if (len >= SDR_MIN_OFFLOAD_BYTES && !closing &&
	    start_write(qp, msg->key, addr, SDR_ACCESS_REMOTE_WRITE, piece))
		return true;
	if (!sdr_drv_mem_write(qp, msg->key, addr, piece->data, len, SDR_ACCESS_REMOTE_WRITE,
			       closing))
		return false;
	count_stored(qp, &piece->ticket, &msg->placed);
	return true;
}

/* NULL if the message has failed in the meantime. */
static u32 *count_of(struct sdr_qp *qp, const struct sdr_ticket *ticket)
{
	struct sdr_tree *tree = ticket->response ? &qp->req.fetches : &qp->resp.messages;
	struct sdr_node *node = sdr_tree_find(tree, ticket->msn);

	if (!node)
		return NULL;
	return ticket->response ? &container_of(node, struct sdr_request, node)->done :
				  &container_of(node, struct sdr_message, node)->placed;
}

void sdr_qp_written(struct sdr_qp *qp, const struct sdr_ticket *ticket)
{
	qp->writes--;
	count_stored(qp, ticket, count_of(qp, ticket));
	sdr_qp_kick(qp);
}
