// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/wire.h"

static_assert(sizeof(struct sdr_wire_hdr) == 36, "must survive a cut at 128 bytes, on IPv6");

/* Of a header whose own CRC field is zero. */
static __be32 header_crc(const struct sdr_wire_hdr *blank)
{
	return cpu_to_be32(~sdr_crc32c(~0u, blank, sizeof(*blank)));
}

inline u32 sdr_wire_body_crc(const struct sdr_hdr *hdr, const u8 *body)
{
	/* As the register's first value, they cost no second pass. */
	return ~sdr_crc32c(~(hdr->dsn ^ (u32)hdr->body_len << 16), body, hdr->body_len);
}

inline void sdr_wire_put_header(u8 *packet, const struct sdr_hdr *hdr)
{
	struct sdr_wire_hdr *wire = (struct sdr_wire_hdr *)packet;

	*wire = (struct sdr_wire_hdr){
		.version = SDR_WIRE_VERSION,
		.type = hdr->type,
		.flags = hdr->flags,
		.path = hdr->path,
		.flow_id = cpu_to_be64(hdr->flow_id),
		.group = cpu_to_be32(hdr->group << 8 | hdr->index),
		.prefix.txn = cpu_to_be32(hdr->txn),
		.prefix.dsn = cpu_to_be32(hdr->dsn),
		.prefix.body_crc = cpu_to_be32(hdr->body_crc),
		.prefix.body_len = cpu_to_be16(hdr->body_len),
	};
	wire->header_crc = header_crc(wire);
}

void sdr_wire_seal(u8 *packet, struct sdr_hdr *hdr)
{
	hdr->body_crc = sdr_wire_body_crc(hdr, packet + SDR_HDR_BYTES);
	sdr_wire_put_header(packet, hdr);
}

void sdr_wire_get_prefix(const struct sdr_wire_prefix *prefix, struct sdr_hdr *hdr)
{
	hdr->txn = be32_to_cpu(prefix->txn);
	hdr->dsn = be32_to_cpu(prefix->dsn);
	hdr->body_crc = be32_to_cpu(prefix->body_crc);
	hdr->body_len = be16_to_cpu(prefix->body_len);
}

enum sdr_drop sdr_wire_get_header(const u8 *packet, u32 len, struct sdr_hdr *hdr)
{
	struct sdr_wire_hdr wire;
	__be32 crc;

	if (len < sizeof(wire))
		return SDR_DROP_SHORT_HEADER;
	memcpy(&wire, packet, sizeof(wire));
	if (wire.version != SDR_WIRE_VERSION)
		return SDR_DROP_VERSION;
	crc = wire.header_crc;
	wire.header_crc = 0;
	if (crc != header_crc(&wire))
		return SDR_DROP_HEADER_CRC;

	hdr->type = wire.type;
	hdr->flags = wire.flags;
	hdr->path = wire.path;
	hdr->flow_id = be64_to_cpu(wire.flow_id);
	hdr->group = be32_to_cpu(wire.group) >> 8;
	hdr->index = be32_to_cpu(wire.group) & 0xff;
	sdr_wire_get_prefix(&wire.prefix, hdr);
	return hdr->body_len > SDR_MAX_PACKET - SDR_HDR_BYTES ? SDR_DROP_MALFORMED : SDR_DROP_NONE;
}
