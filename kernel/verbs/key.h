/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Keys: the names of regions and windows, and the rights that they give.
 *
 * A key is 24 random bits that find it and 8 that its owner may change. Each copy holds the key's
 * lock for reading, and each change holds it for writing. So when a change returns, no copy under
 * the old terms is running on any CPU, and nobody has waited for a grace period.
 *
 * Everything but alloc and free is called with bottom halves disabled.
 */
#ifndef SDR_VERBS_KEY_H
#define SDR_VERBS_KEY_H

#include <linux/rculist.h>
#include <linux/spinlock.h>
#include <rdma/ib_verbs.h>

#include "offload/loan.h"
#include "rdma/work.h"
#include "verbs/memory.h"

#define SDR_KEY_VARIANT 0xffU
#define SDR_KEY_BUCKETS 16384
/* The right to be read locally, which regions have and windows lack. */
#define SDR_KEY_LOCAL_READ BIT(31)

enum sdr_key_kind {
	SDR_KEY_REGION,		/* Keeps its terms until it is deregistered. */
	SDR_KEY_FAST_REGION,
	SDR_KEY_WINDOW_1,
	SDR_KEY_WINDOW_2,
};

/* What a key allows. Address iova is at @offset in @memory. */
struct sdr_view {
	struct sdr_memory memory;
	u64 offset;
	u64 iova;
	u64 length;
	u32 access;		/* enum ib_access_flags and SDR_KEY_LOCAL_READ */
	bool aliased;		/* The memory may have other addresses too. */
};

struct sdr_key {
	struct hlist_node node;
	u32 value;
	u8 kind;		/* enum sdr_key_kind */
	bool valid;
	bool freed;
	rwlock_t lock;		/* The key's value, state and terms. */
	atomic_t writers;	/* Hold the lock, or wait for it. */
	const struct ib_pd *pd;
	u64 qp_serial;		/* If not 0, only this QP may use the key. */
	struct sdr_view view;
	struct sdr_key *region;	/* That a window is bound to. */
	atomic_t windows;	/* Bound to this region, which cannot change until they are gone. */
	struct sdr_loans loans;	/* To copy engines, which write without the lock. */
	void *owner;
	struct rcu_head rcu;
};

struct sdr_key_table {
	spinlock_t lock;	/* Changes to the buckets. */
	struct hlist_head *buckets;
};

/* Who presents a key: a QP. */
struct sdr_key_user {
	struct sdr_key_table *table;
	const struct ib_pd *pd;
	const struct ib_pd *receive_pd;	/* Its SRQ's, if it has one; else the same. */
	u64 qp_serial;
};

struct sdr_bind {
	u64 addr;
	u64 length;
	u32 window;
	u32 region;
	u32 access;
	u8 variant;
	u8 kind;		/* enum sdr_key_kind that the window must have */
};

int sdr_key_table_init(struct sdr_key_table *table);
void sdr_key_table_fini(struct sdr_key_table *table);

/* A new key, which allows nothing yet; or NULL. */
struct sdr_key *sdr_key_alloc(struct sdr_key_table *table, enum sdr_key_kind kind,
			      const struct ib_pd *pd, void *owner);
/* Fails with -EBUSY while windows are bound to it. Otherwise its memory is not touched again. */
int sdr_key_free(struct sdr_key_table *table, struct sdr_key *key);
/* Gives a region new terms. Fails with -EBUSY while windows are bound to it. */
int sdr_key_set(struct sdr_key *key, const struct ib_pd *pd, const struct sdr_view *view);
/* The fast region @value, locked for writing and still invalid; or NULL. The caller fills in its
 * view and calls sdr_key_end_register().
 */
struct sdr_key *sdr_key_begin_register(const struct sdr_key_user *user, u32 value);
void sdr_key_end_register(struct sdr_key *key, u32 value, bool valid);
bool sdr_key_bind(const struct sdr_key_user *user, const struct sdr_bind *bind);
bool sdr_key_invalidate(const struct sdr_key_user *user, u32 value, bool remote);

static inline struct hlist_head *sdr_key_bucket(struct sdr_key_table *table, u32 value)
{
	return &table->buckets[(value >> 8) % SDR_KEY_BUCKETS];
}

/* Ignores the variant. The key stays allocated until bottom halves are enabled. */
static inline struct sdr_key *sdr_key_find(struct sdr_key_table *table, u32 value)
{
	struct sdr_key *key;

	hlist_for_each_entry_rcu(key, sdr_key_bucket(table, value), node, rcu_read_lock_bh_held())
		if ((READ_ONCE(key->value) ^ value) <= SDR_KEY_VARIANT)
			return key;
	return NULL;
}

static inline bool sdr_view_covers(const struct sdr_view *view, u64 addr, u64 len)
{
	return addr >= view->iova && len <= view->length && addr - view->iova <= view->length - len;
}

static inline u64 sdr_view_offset(const struct sdr_view *view, u64 addr)
{
	return view->offset + (addr - view->iova);
}

/* Sparse cannot follow a lock that is held only when a pointer is returned. */
static inline void sdr_key_leave(struct sdr_key *key)
{
	__acquire(&key->lock);
	read_unlock(&key->lock);
}

/* The key, locked for reading, if it gives @user every right in @access, where none means a local
 * read; else NULL. The caller checks the range, and ends with sdr_key_leave().
 */
static inline struct sdr_key *sdr_key_enter(const struct sdr_key_user *user, u32 value, u32 access)
{
	const struct ib_pd *pd = access & SDR_ACCESS_RECEIVE ? user->receive_pd : user->pd;
	struct sdr_key *key = sdr_key_find(user->table, value);

	if (unlikely(!key))
		return NULL;
	/* Readers in softirq overtake a waiting writer, and could keep it out for good. Under
	 * PREEMPT_RT, though, the writer may be waiting for this very CPU.
	 */
	while (!IS_ENABLED(CONFIG_PREEMPT_RT) && unlikely(atomic_read(&key->writers)))
		cpu_relax();
	access = access & ~SDR_ACCESS_RECEIVE ?: SDR_KEY_LOCAL_READ;

	read_lock(&key->lock);
	__release(&key->lock);
	if (likely(key->valid && key->value == value &&
		   (key->view.access & access) == access && key->pd == pd &&
		   (!key->qp_serial || key->qp_serial == user->qp_serial)))
		return key;
	sdr_key_leave(key);
	return NULL;
}

#endif
