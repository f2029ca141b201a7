/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Counts the jobs that use an object, so that its owner can refuse more and wait for them. */
#ifndef SDR_OFFLOAD_LOAN_H
#define SDR_OFFLOAD_LOAN_H

#include <linux/atomic.h>
#include <linux/wait_bit.h>

/* The low half counts jobs, and the high half goes down with each recall. Starts zeroed. */
struct sdr_loans {
	atomic64_t count;
};

#define SDR_RECALL BIT_ULL(32)

static inline bool sdr_loan_take(struct sdr_loans *loans)
{
	return atomic64_inc_unless_negative(&loans->count);
}

/* The object may be gone afterwards. */
static inline void sdr_loan_return(struct sdr_loans *loans)
{
	const s64 count = atomic64_dec_return(&loans->count);

	if (count < 0 && !lower_32_bits(count))
		wake_up_var(loans);
}

/* Sleeps until every loan is back. No more are given until sdr_loans_resume(). */
static inline void sdr_loans_recall(struct sdr_loans *loans)
{
	atomic64_sub_return(SDR_RECALL, &loans->count);
	wait_var_event(loans, !lower_32_bits(atomic64_read_acquire(&loans->count)));
}

static inline void sdr_loans_resume(struct sdr_loans *loans)
{
	atomic64_add_return(SDR_RECALL, &loans->count);
}

#endif
