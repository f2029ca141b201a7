// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/wire.h"

/* It survives a cut at 128 bytes on IPv6. And as a multiple of the AES block, it keeps a batch's
 * blocks from straddling pages, which the kernel's ciphers would copy aside.
 */
static_assert(sizeof(struct sdr_wire_hdr) == 48, "three blocks");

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
