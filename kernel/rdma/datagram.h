/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* UD datagrams, which travel outside any flow. */
#ifndef SDR_DATAGRAM_H
#define SDR_DATAGRAM_H

#include "transport/host.h"

struct sdr_wire_datagram {
	__be32 dest_qpn;
	__be32 src_qpn;
	__be32 qkey;
	__be32 imm;
	__be32 copy_id;
	u8 flags;
	u8 reserved[3];
} __packed;

#define SDR_DATAGRAM_HEADROOM (SDR_HDR_BYTES + (u32)sizeof(struct sdr_wire_datagram))

struct sdr_datagram {
	u32 dest_qpn;
	u32 src_qpn;
	u32 qkey;
	u32 imm;
	u32 copy_id;		/* Random, and shared by a datagram's copies; else 0. */
	u8 flags;		/* SDR_WR_IMM, SDR_WR_SOLICITED */
};

/* Writes the headers in front of the @len bytes at @packet + SDR_DATAGRAM_HEADROOM, and seals it
 * all. Fails as sdr_loose_seal() does.
 */
int sdr_datagram_seal(struct sdr_host *host, const struct sdr_origin *route, u8 *packet,
		      const struct sdr_datagram *datagram, u32 len);

#endif
