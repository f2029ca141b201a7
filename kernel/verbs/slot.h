/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reading the slots of send and receive rings, which a process may rewrite at any moment. Each is
 * copied once, and the copy is checked. This needs only the port, so that it can be fuzzed.
 */
#ifndef SDR_VERBS_SLOT_H
#define SDR_VERBS_SLOT_H

#include "rdma/work.h"
#include "verbs/ring.h"

/* IB_WR_REG_MR in a kernel consumer's ring. It uses the fields of a bind. */
#define SDR_WQE_REG_MR 16

struct sdr_send_reader {
	struct sdr_wqe wqe;		/* Its tag is its enum sdr_wqe_opcode. */
	struct sdr_send_wqe *copy;	/* As large as a slot. */
	u32 opcodes;			/* A bit for each that the QP takes. */
	u16 max_inline;
	bool signal_all;
};

/* Sets the sizes of both, and returns the bytes that the ring needs. */
size_t sdr_slot_plan_sends(struct sdr_send_reader *reader, struct sdr_ring *ring, u32 entries,
			   u32 max_sge, u32 max_inline);
void sdr_slot_read_send(struct sdr_send_reader *reader, const struct sdr_ring *ring, u32 index);
/* @copy is as large as a slot, and @rqe points into it. */
void sdr_slot_read_receive(struct sdr_rqe *rqe, struct sdr_recv_wqe *copy,
			   const struct sdr_ring *ring, u32 index);

#endif
