// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the transport calls. */

#include "rdma/internal.h"

static enum sdr_drop take_unbound(struct sdr_host *host, const struct sdr_origin *from, u8 type,
				  const u8 *body, u32 len)
{
	return type == SDR_PKT_HELLO ? sdr_pair_hello(host, from, body, len) :
				       sdr_datagram_receive(host, from, body, len);
}

const struct sdr_upper_ops sdr_rdma_ops = {
	.fill = sdr_emit_turn,
	.report = sdr_emit_report,
	.timer = sdr_qp_timer,
	.deliver = sdr_deliver,
	.last_words = sdr_end_hear,
	.unbound = take_unbound,
};
