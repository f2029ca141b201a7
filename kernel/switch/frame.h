/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Recognising and cutting the transport's frames, as a qdisc sees them. */
#ifndef SDR_DCP_FRAME_H
#define SDR_DCP_FRAME_H

#include <linux/skbuff.h>

#include "switch/dcp.h"

/* Offsets are from skb->data, and are set unless the kind is SDR_DCP_OTHER. */
struct dcp_frame {
	enum sdr_dcp_class kind;
	bool ipv6;
	u32 ip_offset;
	u32 udp_offset;
};

void dcp_frame_parse(const struct sk_buff *skb, const struct sdr_dcp_options *options,
		     struct dcp_frame *frame);
int dcp_frame_trim(struct sk_buff *skb, const struct sdr_dcp_options *options,
		   const struct dcp_frame *frame);

#endif
