/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Locks and atomics for a single thread. A lock only checks that it is used in pairs. */
#ifndef SDR_SYNC_H
#define SDR_SYNC_H

#include "sdr_types.h"

typedef struct {
	bool held;
} spinlock_t;

typedef struct {
	s64 counter;
} atomic64_t;

#ifndef __cplusplus
#define __acquires(lock)
#define __must_hold(lock)
#define __releases(lock)
#define barrier() __asm__ __volatile__("" ::: "memory")
#define lockdep_assert_held(lock) ((void)WARN_ON_ONCE(!(lock)->held))

static inline void spin_lock_init(spinlock_t *lock)
{
	lock->held = false;
}

static inline void spin_lock(spinlock_t *lock)
{
	WARN_ON_ONCE(lock->held);
	lock->held = true;
}

static inline void spin_unlock(spinlock_t *lock)
{
	lockdep_assert_held(lock);
	lock->held = false;
}

static inline s64 atomic64_read(const atomic64_t *v)
{
	return v->counter;
}

static inline void atomic64_add(s64 n, atomic64_t *v)
{
	v->counter += n;
}

static inline s64 atomic64_add_return(s64 n, atomic64_t *v)
{
	return v->counter += n;
}

static inline void atomic64_set(atomic64_t *v, s64 n)
{
	v->counter = n;
}

static inline bool atomic64_dec_and_test(atomic64_t *v)
{
	return !--v->counter;
}
#endif /* !__cplusplus */

#endif
