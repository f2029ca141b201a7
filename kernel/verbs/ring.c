// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sizing, resizing, emptying and closing rings. */

#include "verbs/ring.h"

#define SDR_MOVE_BYTES 65536

static_assert(sizeof(struct sdr_ring_header) == 192, "the ABI is fixed");
static_assert(sizeof(struct sdr_send_wqe) == 48, "the ABI is fixed");
static_assert(sizeof(struct sdr_recv_wqe) == 16, "the ABI is fixed");
static_assert(sizeof(struct sdr_cqe) == 64, "the ABI is fixed");

size_t sdr_ring_plan(struct sdr_ring *ring, u32 entries, u32 slot_bytes)
{
	u32 slots = roundup_pow_of_two(max(entries, 1U));

	*ring = (struct sdr_ring){ .mask = slots - 1, .slot_bytes = slot_bytes };
	return sizeof(*ring->header) + (size_t)slots * slot_bytes;
}

size_t sdr_ring_plan_receives(struct sdr_ring *ring, u32 entries, u32 max_sge)
{
	size_t bytes;

	max_sge = max(max_sge, 1U);
	bytes = sdr_ring_plan(ring, entries,
			      sizeof(struct sdr_recv_wqe) + max_sge * sizeof(struct sdr_abi_sge));
	ring->max_sge = max_sge;
	return bytes;
}

bool sdr_ring_move(struct sdr_ring *to, const struct sdr_ring *from, struct sdr_ring_move *move)
{
	u32 bytes;

	if (!move->begun || move->next - from->head > sdr_ring_count(from))
		*move = (struct sdr_ring_move){ from->head, true };
	for (bytes = 0; move->next != from->tail; move->next++, bytes += from->slot_bytes) {
		if (bytes >= SDR_MOVE_BYTES)
			return false;
		memcpy(sdr_ring_slot(to, move->next), sdr_ring_slot(from, move->next),
		       from->slot_bytes);
	}
	to->head = from->head;
	to->tail = from->tail;
	to->parked = from->parked;
	to->header->head = from->head;
	to->header->tail = from->tail;
	to->header->wake = READ_ONCE(from->header->wake);
	return true;
}

void sdr_ring_discard(struct sdr_ring *ring)
{
	ring->tail = READ_ONCE(ring->header->tail);
	ring->head = ring->tail;
	WRITE_ONCE(ring->header->head, ring->head);
}

void sdr_ring_close(struct sdr_ring *ring)
{
	if (ring->closed)
		return;
	WRITE_ONCE(ring->header->wake, 1);
	/* Pairs with the producer's fence between storing the tail and loading the flag. */
	smp_mb();
	sdr_ring_refresh(ring);
	ring->closed = true;
	WRITE_ONCE(ring->header->end, ring->tail);
	/* Pairs with the producer's acquire, after its doorbell. */
	smp_store_release(&ring->header->closed, 1);
}
