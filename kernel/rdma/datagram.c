// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma/internal.h"

#define DATAGRAM_FLAGS (SDR_WR_IMM | SDR_WR_SOLICITED)
#define MANAGEMENT_QPN 1

int sdr_datagram_seal(struct sdr_host *host, const struct sdr_origin *route, u8 *packet,
		      const struct sdr_datagram *datagram, u32 len)
{
	struct sdr_hdr hdr = {
		.type = SDR_PKT_DATAGRAM,
		.flags = datagram->src_qpn == MANAGEMENT_QPN ? SDR_HDR_MANAGEMENT : 0,
		.body_len = sizeof(struct sdr_wire_datagram) + len,
	};

	*(struct sdr_wire_datagram *)(packet + SDR_HDR_BYTES) = (struct sdr_wire_datagram){
		.dest_qpn = cpu_to_be32(datagram->dest_qpn),
		.src_qpn = cpu_to_be32(datagram->src_qpn),
		.qkey = cpu_to_be32(datagram->qkey),
		.imm = cpu_to_be32(datagram->imm),
		.copy_id = cpu_to_be32(datagram->copy_id),
		.flags = datagram->flags & DATAGRAM_FLAGS,
	};
	return sdr_loose_seal(host, &route->local, &route->peer, packet, &hdr);
}

enum sdr_drop sdr_datagram_receive(struct sdr_host *host, const struct sdr_origin *from,
				   const u8 *body, u32 len)
{
	const struct sdr_wire_datagram *wire = (const struct sdr_wire_datagram *)body;
	struct sdr_datagram datagram;

	if (len < sizeof(*wire))
		return SDR_DROP_MALFORMED;
	datagram = (struct sdr_datagram){
		.dest_qpn = be32_to_cpu(wire->dest_qpn),
		.src_qpn = be32_to_cpu(wire->src_qpn),
		.qkey = be32_to_cpu(wire->qkey),
		.imm = be32_to_cpu(wire->imm),
		.copy_id = be32_to_cpu(wire->copy_id),
		.flags = wire->flags & DATAGRAM_FLAGS,
	};
	return sdr_drv_datagram(host, from, &datagram, body + sizeof(*wire), len - sizeof(*wire));
}
