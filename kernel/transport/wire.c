// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/header.h"

static_assert(sizeof(struct sdr_wire_hdr) == 36, "must survive a cut at 128 bytes, on IPv6");

u32 sdr_wire_body_crc(const struct sdr_hdr *hdr, struct sdr_bytes bytes)
{
	struct sdr_body body = { bytes, hdr->body_len, sdr_wire_crc_seed(hdr) };

	sdr_bodies_crc(&body, 1);
	return ~body.crc;
}

void sdr_wire_put_header(u8 *packet, const struct sdr_hdr *hdr)
{
	sdr_header_put(packet, hdr);
}

void sdr_wire_seal(u8 *packet, struct sdr_hdr *hdr)
{
	hdr->body_crc = sdr_wire_body_crc(hdr, sdr_bytes_at(packet + SDR_HDR_BYTES));
	sdr_wire_put_header(packet, hdr);
}

enum sdr_drop sdr_wire_get_header(const u8 *packet, u32 len, struct sdr_hdr *hdr)
{
	return len < SDR_HDR_BYTES ? SDR_DROP_SHORT_HEADER : sdr_header_get(packet, hdr);
}

u32 sdr_wire_count_units(struct sdr_bytes body, u32 len)
{
	u32 units = 0;

	while (len) {
		struct sdr_wire_unit spare;
		const struct sdr_wire_unit *unit =
			(const void *)sdr_bytes_pull(&body, min_t(u32, len, sizeof(spare)), &spare);
		u32 size;

		if (!unit->op)
			break;
		if (len < SDR_UNIT_HDR_BYTES || ++units > SDR_MAX_UNITS)
			return 0;
		size = SDR_UNIT_HDR_BYTES + be16_to_cpu(unit->len);
		if (size > len)
			return 0;
		len -= size;
		if (len)
			sdr_bytes_take(&body, size - sizeof(spare));
	}
	return units;
}
