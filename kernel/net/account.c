// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A module can charge a cgroup only by allocating. So credit is reserved against a part of the
 * cgroup's limit, and memory is charged when it is really held. That is an atomic allocation, which
 * a cgroup lets through even at its limit, as it does for TCP.
 */
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "net/account.h"
#include "transport/driver.h"

/* With the allocator's rounding, held data then takes at most a quarter of the limit. */
#define SDR_LIMIT_PARTS 8

struct sdr_cgroup_account {
	struct sdr_account account;
	struct mem_cgroup *memcg;	/* NULL if nobody is charged. */
	struct list_head node;
	u32 users;
};

static LIST_HEAD(sdr_accounts);
static DEFINE_MUTEX(sdr_accounts_lock);

static struct sdr_cgroup_account *to_cgroup_account(const struct sdr_account *account)
{
	return container_of(account, struct sdr_cgroup_account, account);
}

static struct sdr_cgroup_account *find_or_open(struct mem_cgroup *memcg)
{
	struct sdr_cgroup_account *entry;

	list_for_each_entry(entry, &sdr_accounts, node)
		if (entry->memcg == memcg)
			return entry;
	entry = kzalloc(sizeof(*entry), GFP_KERNEL);
	if (entry) {
		entry->memcg = memcg;
		list_add(&entry->node, &sdr_accounts);
	}
	return entry;
}

/* Each user holds a reference to the cgroup. */
struct sdr_account *sdr_account_get(bool user)
{
	struct mem_cgroup *memcg = user ? get_mem_cgroup_from_mm(current->mm) : NULL;
	struct sdr_cgroup_account *entry;

	mutex_lock(&sdr_accounts_lock);
	entry = find_or_open(memcg);
	if (entry)
		entry->users++;
	mutex_unlock(&sdr_accounts_lock);
	if (!entry)
		mem_cgroup_put(memcg);
	return entry ? &entry->account : NULL;
}

void sdr_account_put(struct sdr_account *account)
{
	struct sdr_cgroup_account *entry = to_cgroup_account(account);

	mem_cgroup_put(entry->memcg);
	mutex_lock(&sdr_accounts_lock);
	if (!--entry->users) {
		list_del(&entry->node);
		kfree(entry);
	}
	mutex_unlock(&sdr_accounts_lock);
}

u64 sdr_drv_account_limit(const struct sdr_account *account)
{
	unsigned long pages = PAGE_COUNTER_MAX;
#ifdef CONFIG_MEMCG
	struct mem_cgroup *memcg = to_cgroup_account(account)->memcg;

	for (; memcg; memcg = parent_mem_cgroup(memcg))
		pages = min3(pages, READ_ONCE(memcg->memory.max), READ_ONCE(memcg->memory.high));
#endif
	return pages == PAGE_COUNTER_MAX ? U64_MAX : (u64)pages * (PAGE_SIZE / SDR_LIMIT_PARTS);
}

void *sdr_drv_account_alloc(struct sdr_account *account, size_t bytes)
{
	struct mem_cgroup *memcg = to_cgroup_account(account)->memcg, *before;
	void *ptr;

	if (!memcg)
		return sdr_alloc(bytes);
	before = set_active_memcg(memcg);
	ptr = sdr_alloc_charged(bytes);
	set_active_memcg(before);
	return ptr;
}
