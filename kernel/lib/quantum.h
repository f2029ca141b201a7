/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The bound on one call into the module, which runs with bottom halves disabled.
 *
 * Loops nest: a packet has many segments, and each may set off many completions. So they share one
 * count, in rough instructions, to which each piece of work adds its cost. A loop that finds the
 * count too high leaves the rest to a timer or to deferred work.
 *
 * A large piece is a batch, a run of packets or a slice of a code. It starts only while the count
 * is low, and small steps stop once it is spent, so a call stays under 500,000.
 */
#ifndef SDR_QUANTUM_H
#define SDR_QUANTUM_H

#include <sdr_port.h>

#define SDR_QUANTUM_ROOM 130000

DECLARE_PER_CPU(u32, sdr_quantum_used);

/* The driver calls this on its way into the core. */
static inline void sdr_quantum_begin(void)
{
	this_cpu_write(sdr_quantum_used, 0);
}

static inline void sdr_quantum_use(u32 instructions)
{
	this_cpu_add(sdr_quantum_used, instructions);
}

/* Leaves all further large pieces to deferred work. */
static inline void sdr_quantum_yield(void)
{
	sdr_quantum_use(SDR_QUANTUM_ROOM);
}

static inline bool sdr_quantum_has_room(void)
{
	return this_cpu_read(sdr_quantum_used) < SDR_QUANTUM_ROOM;
}

/* Charges for a small step, and returns whether another may follow. */
static inline bool sdr_quantum_step(u32 instructions)
{
	sdr_quantum_use(instructions);
	return this_cpu_read(sdr_quantum_used) < 240000;
}

#endif
