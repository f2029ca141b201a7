/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Locks, atomics and per-CPU data. A thread stands for a CPU. Without SDR_THREADS there is only
 * one, and a lock checks that it is used in pairs.
 */
#ifndef SDR_SYNC_H
#define SDR_SYNC_H

#include "sdr_types.h"

typedef struct {
	bool held;
} spinlock_t;

typedef struct {
	s64 counter;
} atomic64_t;

#define ____cacheline_aligned_in_smp __aligned(SDR_LINE_BYTES)
#define __percpu
#define DECLARE_PER_CPU(type, name) extern __thread type name
#define DEFINE_PER_CPU(type, name) __thread type name
#define this_cpu_read(var) (var)
#define this_cpu_write(var, n) ((var) = (n))
#define this_cpu_add(var, n) ((var) += (n))

#ifdef SDR_THREADS
#define SDR_LINE_BYTES 64
/* The program supplies it: how far this thread's counters lie behind the first's. */
extern __thread size_t sdr_percpu_offset;
#else
#define SDR_LINE_BYTES 8
#define sdr_percpu_offset 0
#endif

static inline void sdr_percpu_add(u64 *counter, u64 n)
{
	counter[sdr_percpu_offset] += n;
}

#ifndef __cplusplus
#define __acquires(lock)
#define __must_hold(lock)
#define __releases(lock)
#define barrier() __asm__ __volatile__("" ::: "memory")
#define lockdep_assert_held(lock) ((void)WARN_ON_ONCE(!READ_ONCE((lock)->held)))
/* The two halves of publishing data. */
#define smp_load_acquire(ptr) __atomic_load_n(ptr, __ATOMIC_ACQUIRE)
#define smp_store_release(ptr, v) __atomic_store_n(ptr, v, __ATOMIC_RELEASE) /* The writer's. */

static inline void spin_lock_init(spinlock_t *lock)
{
	lock->held = false;
}

#ifdef SDR_THREADS
static inline void spin_lock(spinlock_t *lock)
{
	while (__atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE))
		while (READ_ONCE(lock->held))
			;
}

static inline void spin_unlock(spinlock_t *lock)
{
	/* Pairs with the exchange in spin_lock(). */
	smp_store_release(&lock->held, false);
}

static inline s64 atomic64_add_return(s64 n, atomic64_t *v)
{
	return __atomic_add_fetch(&v->counter, n, __ATOMIC_ACQ_REL);
}
#else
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

static inline s64 atomic64_add_return(s64 n, atomic64_t *v)
{
	return v->counter += n;
}
#endif

#define atomic64_read(v) READ_ONCE((v)->counter)
#define atomic64_set(v, n) WRITE_ONCE((v)->counter, n)
#define atomic64_add(n, v) ((void)atomic64_add_return(n, v))
#define atomic64_dec_and_test(v) (!atomic64_add_return(-1, v))
#endif /* !__cplusplus */

#endif
