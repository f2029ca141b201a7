/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reading and writing the header, inline for the loops that go through a batch. */
#ifndef SDR_HEADER_H
#define SDR_HEADER_H

#include "ec/codec.h"
#include "seal/seal.h"

/* Writes all but the tags. */
static __always_inline void sdr_header_put(u8 *packet, const struct sdr_hdr *hdr)
{
	struct sdr_wire_hdr *wire = (struct sdr_wire_hdr *)packet;

	wire->version = SDR_WIRE_VERSION;
	wire->type = hdr->type;
	wire->flags = hdr->flags;
	wire->path = hdr->path;
	wire->flow_id = cpu_to_be32(hdr->flow_id);
	wire->group = cpu_to_be32(hdr->group << 8 | hdr->index);
	wire->prefix.txn = cpu_to_be32(hdr->txn);
	wire->prefix.dsn = cpu_to_be32(hdr->dsn);
	wire->prefix.body_len = cpu_to_be16(hdr->body_len);
	wire->prefix.lane = hdr->lane;
	wire->prefix.key_id = hdr->key_id;
}

static __always_inline void sdr_header_get_prefix(const struct sdr_wire_prefix *prefix,
						  struct sdr_hdr *hdr)
{
	hdr->txn = be32_to_cpu(prefix->txn);
	hdr->dsn = be32_to_cpu(prefix->dsn);
	hdr->body_len = be16_to_cpu(prefix->body_len);
	hdr->lane = prefix->lane;
	hdr->key_id = prefix->key_id;
}

/* A sealed header needs its flow's key, so it is checked later. */
static __always_inline bool sdr_header_is_damaged(const struct sdr_wire_hdr *wire)
{
	return !wire->prefix.key_id && wire->tag.crc != sdr_header_crc(wire);
}

static __always_inline enum sdr_drop sdr_header_get(const u8 *packet, struct sdr_hdr *hdr)
{
	const struct sdr_wire_hdr *wire = (const struct sdr_wire_hdr *)packet;

	if (wire->version != SDR_WIRE_VERSION)
		return SDR_DROP_VERSION;
	if (sdr_header_is_damaged(wire))
		return SDR_DROP_HEADER_CRC;

	hdr->type = wire->type;
	hdr->flags = wire->flags;
	hdr->path = wire->path;
	hdr->flow_id = be32_to_cpu(wire->flow_id);
	hdr->group = be32_to_cpu(wire->group) >> 8;
	hdr->index = be32_to_cpu(wire->group) & 0xff;
	sdr_header_get_prefix(&wire->prefix, hdr);
	return hdr->body_len > SDR_MAX_PACKET - SDR_HDR_BYTES ? SDR_DROP_MALFORMED : SDR_DROP_NONE;
}

/* The same, if it is that of the DATA packet that was sent next after hdr[-1] in one batch, and is
 * as long.
 */
static __always_inline bool sdr_header_get_next(const u8 *packet, struct sdr_hdr *hdr)
{
	const struct sdr_wire_hdr *wire = (const struct sdr_wire_hdr *)packet;
	const u32 group = be32_to_cpu(wire->group), txn = hdr[-1].txn + 1;

	if (wire->version != SDR_WIRE_VERSION || wire->type != SDR_PKT_DATA ||
	    wire->flags & SDR_HDR_FIRST || wire->path != hdr[-1].path ||
	    wire->flow_id != cpu_to_be32(hdr[-1].flow_id) || wire->prefix.txn != cpu_to_be32(txn) ||
	    wire->prefix.body_len != cpu_to_be16(hdr[-1].body_len) ||
	    wire->prefix.lane != hdr[-1].lane || wire->prefix.key_id != hdr[-1].key_id ||
	    (group & 0xff) >= SDR_EC_MAX_K || sdr_header_is_damaged(wire))
		return false;
	*hdr = hdr[-1];
	hdr->flags = wire->flags;
	hdr->group = group >> 8;
	hdr->index = group & 0xff;
	hdr->txn = txn;
	hdr->dsn = be32_to_cpu(wire->prefix.dsn);
	return true;
}

#endif
