// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Changes to keys. A window's lock nests outside that of a region. */

#include <linux/random.h>
#include <linux/slab.h>

#include "verbs/key.h"

#define SDR_WINDOW_RIGHTS (IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC)

int sdr_key_table_init(struct sdr_key_table *table)
{
	spin_lock_init(&table->lock);
	table->buckets = kvcalloc(SDR_KEY_BUCKETS, sizeof(*table->buckets), GFP_KERNEL);
	return table->buckets ? 0 : -ENOMEM;
}

void sdr_key_table_fini(struct sdr_key_table *table)
{
	kvfree(table->buckets);
}

/* Hidden from sparse, like the lock of sdr_key_enter(). */
static void sdr_key_lock(struct sdr_key *key)
{
	atomic_inc(&key->writers);
	write_lock(&key->lock);
	__release(&key->lock);
}

static void sdr_key_unlock(struct sdr_key *key)
{
	__acquire(&key->lock);
	write_unlock(&key->lock);
	atomic_dec(&key->writers);
}

static bool sdr_key_is_window(const struct sdr_key *key)
{
	return key->kind == SDR_KEY_WINDOW_1 || key->kind == SDR_KEY_WINDOW_2;
}

struct sdr_key *sdr_key_alloc(struct sdr_key_table *table, enum sdr_key_kind kind,
			      const struct ib_pd *pd, void *owner)
{
	static struct lock_class_key window_class;
	struct sdr_key *key;

	key = kzalloc(sizeof(*key), GFP_KERNEL_ACCOUNT);
	if (!key)
		return NULL;
	key->kind = kind;
	key->pd = pd;
	key->owner = owner;
	rwlock_init(&key->lock);
	if (sdr_key_is_window(key))
		lockdep_set_class(&key->lock, &window_class);

	/* Programs use keys near 0 and near ~0 to mean none. */
	spin_lock_bh(&table->lock);
	do {
		key->value = get_random_u32();
	} while (key->value <= SDR_KEY_VARIANT || ~key->value <= SDR_KEY_VARIANT ||
		 sdr_key_find(table, key->value));
	hlist_add_head_rcu(&key->node, sdr_key_bucket(table, key->value));
	spin_unlock_bh(&table->lock);
	return key;
}

static void sdr_key_revoke(struct sdr_key *key)
{
	lockdep_assert_held_write(&key->lock);
	key->valid = false;
	key->qp_serial = 0;
	if (key->region) {
		/* The region may be freed from here on, and the window's copies have ended. */
		smp_mb__before_atomic();
		atomic_dec(&key->region->windows);
		key->region = NULL;
	}
}

int sdr_key_free(struct sdr_key_table *table, struct sdr_key *key)
{
	bool busy;

	local_bh_disable();
	sdr_key_lock(key);
	busy = atomic_read_acquire(&key->windows);
	if (!busy) {
		sdr_key_revoke(key);
		key->freed = true;
	}
	sdr_key_unlock(key);
	local_bh_enable();
	if (busy)
		return -EBUSY;

	sdr_loans_recall(&key->loans);
	spin_lock_bh(&table->lock);
	hlist_del_rcu(&key->node);
	spin_unlock_bh(&table->lock);
	kfree_rcu(key, rcu);
	return 0;
}

int sdr_key_set(struct sdr_key *key, const struct ib_pd *pd, const struct sdr_view *view)
{
	bool busy;

	sdr_key_lock(key);
	busy = atomic_read_acquire(&key->windows);
	if (!busy) {
		key->pd = pd;
		key->view = *view;
		key->valid = true;
	}
	sdr_key_unlock(key);
	return busy ? -EBUSY : 0;
}

/* The key of that kind in the user's domain, locked for writing; or NULL. */
static struct sdr_key *sdr_key_take(const struct sdr_key_user *user, u32 value, u32 kinds)
{
	struct sdr_key *key = sdr_key_find(user->table, value);

	if (!key || !(BIT(key->kind) & kinds))
		return NULL;
	sdr_key_lock(key);
	if (!key->freed && key->pd == user->pd)
		return key;
	sdr_key_unlock(key);
	return NULL;
}

struct sdr_key *sdr_key_begin_register(const struct sdr_key_user *user, u32 value)
{
	struct sdr_key *key = sdr_key_take(user, value, BIT(SDR_KEY_FAST_REGION));

	if (key && key->valid) {
		sdr_key_unlock(key);
		return NULL;
	}
	return key;
}

void sdr_key_end_register(struct sdr_key *key, u32 value, bool valid)
{
	WRITE_ONCE(key->value, value);
	key->valid = valid;
	sdr_key_unlock(key);
}

/* Checks a bind against its region, which then counts one more window. */
static struct sdr_key *sdr_key_hold_region(const struct sdr_key_user *user,
					   const struct sdr_bind *bind, struct sdr_view *view)
{
	u32 needed = SDR_KEY_LOCAL_READ | IB_ACCESS_MW_BIND;
	struct sdr_key *region = sdr_key_find(user->table, bind->region);
	bool covered;

	if (!region || region->kind != SDR_KEY_REGION)
		return NULL;
	if (bind->access & (IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_ATOMIC))
		needed |= IB_ACCESS_LOCAL_WRITE;
	region = sdr_key_enter(user, bind->region, needed);
	if (!region)
		return NULL;

	covered = sdr_view_covers(&region->view, bind->addr, bind->length);
	if (covered) {
		view->memory = region->view.memory;
		view->offset = sdr_view_offset(&region->view, bind->addr);
		view->iova = bind->access & IB_ZERO_BASED ? 0 : bind->addr;
		view->length = bind->length;
		view->access = (bind->access & SDR_WINDOW_RIGHTS) |
			       (region->view.access & IB_ACCESS_RELAXED_ORDERING);
		atomic_inc(&region->windows);
	}
	sdr_key_leave(region);
	return covered ? region : NULL;
}

bool sdr_key_bind(const struct sdr_key_user *user, const struct sdr_bind *bind)
{
	bool type_2 = bind->kind == SDR_KEY_WINDOW_2;
	struct sdr_key *window, *region = NULL;
	struct sdr_view view = {};
	bool bound = false;

	if (type_2 ? !bind->length : bind->access & IB_ZERO_BASED)
		return false;
	window = sdr_key_take(user, bind->window, BIT(bind->kind));
	if (!window)
		return false;
	if (type_2 && window->valid)
		goto out_unlock;
	if (bind->length) {
		region = sdr_key_hold_region(user, bind, &view);
		if (!region)
			goto out_unlock;
	}

	sdr_key_revoke(window);
	WRITE_ONCE(window->value, (window->value & ~SDR_KEY_VARIANT) | bind->variant);
	window->view = view;
	window->region = region;
	window->qp_serial = type_2 ? user->qp_serial : 0;
	window->valid = region;
	bound = true;
out_unlock:
	sdr_key_unlock(window);
	return bound;
}

bool sdr_key_invalidate(const struct sdr_key_user *user, u32 value, bool remote)
{
	struct sdr_key *key;
	bool allowed;

	key = sdr_key_take(user, value, BIT(SDR_KEY_FAST_REGION) | BIT(SDR_KEY_WINDOW_2));
	if (!key)
		return false;
	/* Kernel consumers invalidate a key that is not valid under the variant to come. */
	allowed = key->value == value || (!remote && !key->valid);
	if (remote && key->qp_serial && key->qp_serial != user->qp_serial)
		allowed = false;
	if (remote && !(key->view.access & SDR_WINDOW_RIGHTS))
		allowed = false;
	if (allowed)
		sdr_key_revoke(key);
	sdr_key_unlock(key);
	return allowed;
}
