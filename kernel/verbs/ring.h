/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The driver's end of the rings that uapi/sdr_abi.h describes.
 *
 * A process may rewrite a mapped ring at any moment. Sizes and the driver's own index are private,
 * every slot number is masked, and the other end's index counts only if it is possible.
 */
#ifndef SDR_VERBS_RING_H
#define SDR_VERBS_RING_H

#include <sdr_port.h>

#include "uapi/sdr_abi.h"

/* Invariant: head <= tail <= head + mask + 1. One is the driver's, the other as last seen. */
struct sdr_ring {
	struct sdr_ring_header *header;
	u32 head;
	u32 tail;
	u32 mask;
	u16 slot_bytes;
	u8 max_sge;
	bool parked;
	bool closed;
};

/* Sets the sizes, and returns the bytes that the ring needs at its header. */
size_t sdr_ring_plan(struct sdr_ring *ring, u32 entries, u32 slot_bytes);
size_t sdr_ring_plan_receives(struct sdr_ring *ring, u32 entries, u32 max_sge);

/* How far a resize has come. Starts zeroed. */
struct sdr_ring_move {
	u32 next;
	bool begun;
};

/* Continues @from in the new ring @to, which has the same slot size and room for its entries. It
 * copies some of them, and is repeated until it returns true. @from may be used in between.
 */
bool sdr_ring_move(struct sdr_ring *to, const struct sdr_ring *from, struct sdr_ring_move *move);

static inline u32 sdr_ring_slots(const struct sdr_ring *ring)
{
	return ring->mask + 1;
}

static inline u32 sdr_ring_count(const struct sdr_ring *ring)
{
	return ring->tail - ring->head;
}

static inline void *sdr_ring_slot(const struct sdr_ring *ring, u32 index)
{
	return (u8 *)(ring->header + 1) + (size_t)(index & ring->mask) * ring->slot_bytes;
}

/* The rest is for the rings that the driver consumes. */

/* Looks at the producer's index again, and returns the number of entries. */
static inline u32 sdr_ring_refresh(struct sdr_ring *ring)
{
	/* Pairs with the producer's release: the slots before the tail are filled. */
	u32 count = smp_load_acquire(&ring->header->tail) - ring->head;

	if (count > sdr_ring_count(ring) && count <= sdr_ring_slots(ring) && !ring->closed)
		ring->tail = ring->head + count;
	return sdr_ring_count(ring);
}

/* Whether there is an entry with @ahead others before it. */
static inline bool sdr_ring_has(struct sdr_ring *ring, u32 ahead)
{
	return ahead < sdr_ring_count(ring) || ahead < sdr_ring_refresh(ring);
}

static inline void sdr_ring_set_parked(struct sdr_ring *ring, bool parked)
{
	ring->parked = parked;
	WRITE_ONCE(ring->header->wake, parked || ring->closed);
}

/* Like sdr_ring_has(); but if there is no such entry, the next post rings the doorbell. */
static inline bool sdr_ring_has_or_park(struct sdr_ring *ring, u32 ahead)
{
	if (sdr_ring_has(ring, ahead))
		return true;
	if (ring->parked)
		return false;
	sdr_ring_set_parked(ring, true);
	/* Pairs with the producer's fence between storing the tail and loading the flag. */
	smp_mb();
	return ahead < sdr_ring_refresh(ring);
}

static inline void sdr_ring_consume(struct sdr_ring *ring)
{
	/* The slot has been read before the producer may fill it again. */
	smp_store_release(&ring->header->head, ++ring->head);
}

/* Forgets every entry. */
void sdr_ring_discard(struct sdr_ring *ring);
/* Takes no entries but those that are there now, and tells the producer which those are. */
void sdr_ring_close(struct sdr_ring *ring);

#endif
