// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A group collects copies of its packets until all its data has arrived or been rebuilt. Then only
 * its head stays for a while, so that late parity does not open it again. Losing a group to
 * eviction or a failed allocation costs a resend and nothing else.
 *
 * Groups that can be decoded wait in a queue, and the first is worked on in slices.
 */
#include "ec/decoder.h"
#include "lib/quantum.h"

#define SLOTS (SDR_EC_MAX_K + SDR_EC_MAX_M)

struct group {
	struct sdr_node node;
	struct list_head solvable;
	struct sdr_shard_copy *copies;
	u64 touched_ns;
	u64 present[DIV_ROUND_UP(SLOTS, 64)];
	u32 len;		/* Of parity. This, code, k and m are 0 until some arrives. */
	u8 code;
	u8 k;
	u8 m;
	u8 nr_data;
	u8 nr_parity;
	bool done;
};

struct sdr_decoding {
	struct sdr_codec_task task;
	u32 nr_out;		/* 0 while no task is under way. */
	u8 *out[SDR_EC_MAX_M];
	u8 index[SDR_EC_MAX_M];
	struct sdr_shard data[SDR_EC_MAX_K];
	u8 *parity[SDR_EC_MAX_M];
	struct sdr_codec_scratch scratch;
};

static bool has(const struct group *group, u32 slot)
{
	return group->present[slot / 64] & BIT_ULL(slot % 64);
}

static void mark(struct group *group, u32 slot)
{
	group->present[slot / 64] |= BIT_ULL(slot % 64);
	if (slot < SDR_EC_MAX_K)
		group->nr_data++;
	else
		group->nr_parity++;
}

static void unlock(struct sdr_decoder *dec)
	__releases(&dec->lock)
{
	if (dec->uncounted_bytes) {
		atomic64_add(dec->uncounted_bytes, dec->pool_bytes);
		atomic64_add(dec->uncounted_bytes, dec->total_bytes);
		dec->uncounted_bytes = 0;
	}
	WRITE_ONCE(dec->busy, dec->rebuilt || !list_empty(&dec->solvable));
	spin_unlock(&dec->lock);
}

static struct sdr_shard_copy *new_copy(struct sdr_decoder *dec, u32 len)
{
	struct sdr_shard_copy *copy = sdr_alloc(sizeof(*copy) + len);

	if (copy) {
		copy->len = len;
		dec->uncounted_bytes += sizeof(*copy) + len;
	}
	sdr_quantum_use(300 + len / 4);
	return copy;
}

static void free_copy(struct sdr_decoder *dec, struct sdr_shard_copy *copy)
{
	dec->uncounted_bytes -= sizeof(*copy) + copy->len;
	sdr_recycle(copy, sizeof(*copy) + copy->len);
	sdr_quantum_use(200);
}

static void free_chain(struct sdr_decoder *dec, struct sdr_shard_copy **chain)
{
	struct sdr_shard_copy *copy;

	while ((copy = *chain)) {
		*chain = copy->next;
		free_copy(dec, copy);
	}
}

static struct sdr_shard_copy *pop_output(struct sdr_decoding *work)
{
	return (void *)(work->out[--work->nr_out] - offsetof(struct sdr_shard_copy, data));
}

static void unqueue(struct sdr_decoder *dec, struct group *group)
{
	while (dec->solvable.next == &group->solvable && dec->work && dec->work->nr_out)
		free_copy(dec, pop_output(dec->work));
	list_del_init(&group->solvable);
}

static void close_group(struct sdr_decoder *dec, struct group *group)
{
	group->done = true;
	unqueue(dec, group);
	free_chain(dec, &group->copies);
}

static struct group *oldest(const struct sdr_decoder *dec)
{
	return sdr_tree_entry(dec->groups.first, struct group);
}

static void evict_oldest(struct sdr_decoder *dec)
{
	struct group *group = oldest(dec);

	close_group(dec, group);
	sdr_tree_remove(&dec->groups, &group->node);
	dec->uncounted_bytes -= sizeof(*group);
	sdr_free(group);
}

static struct group *find_or_open(struct sdr_decoder *dec, u32 number)
{
	const u32 spare = 32 - SDR_GROUP_BITS;
	const u64 near = dec->groups.last ? dec->groups.last->key : BIT_ULL(32);
	const u64 key = near + ((s32)((number - (u32)near) << spare) >> spare);
	struct group *group = sdr_tree_entry(sdr_tree_find(&dec->groups, key), struct group);

	if (group)
		return group;
	group = sdr_alloc(sizeof(*group));
	if (!group)
		return NULL;
	memset(group, 0, sizeof(*group));
	sdr_tree_insert(&dec->groups, &group->node, key);
	INIT_LIST_HEAD(&group->solvable);
	dec->uncounted_bytes += sizeof(*group);
	return group;
}

/* The first parity gives the group its shape, and the rest must agree. */
static bool take_shape(struct group *group, const struct sdr_member *parity)
{
	if (!group->code) {
		group->code = parity->code;
		group->k = parity->k;
		group->m = parity->m;
		group->len = parity->len;
	}
	return group->code == parity->code && group->k == parity->k && group->m == parity->m &&
	       group->len == parity->len;
}

static bool keep(struct sdr_decoder *dec, struct group *group, const struct sdr_member *member,
		 u32 slot)
{
	struct sdr_shard_copy *copy = new_copy(dec, member->len);

	if (!copy)
		return false;
	copy->next = group->copies;
	copy->slot = slot;
	sdr_bytes_copy(copy->data, member->bytes, member->len);
	group->copies = copy;
	mark(group, slot);
	return true;
}

static u32 count_missing(const struct group *group, u32 first, u32 step)
{
	u32 i, missing = 0;

	for (i = first; i < group->k; i += step)
		missing += !has(group, i);
	return missing;
}

/* How many shards can be rebuilt now; with XOR, of one @class. */
static u32 count_solvable(const struct group *group, u32 class)
{
	u32 missing;

	if (group->code == SDR_CODE_XOR)
		return has(group, SDR_EC_MAX_K + class) &&
		       count_missing(group, class, group->m) == 1;
	if (group->nr_data + group->nr_parity < group->k)
		return 0;
	missing = count_missing(group, 0, 1);
	return missing <= group->nr_parity ? missing : 0;
}

static void add(struct sdr_decoder *dec, struct group *group, const struct sdr_member *member)
{
	const u32 slot = member->index + (member->code ? SDR_EC_MAX_K : 0);

	if (group->done || has(group, slot) || (member->code && !take_shape(group, member)))
		return;
	if (!group->code || group->nr_data < group->k)
		if (!keep(dec, group, member, slot) || !group->code)
			return;

	if (group->nr_data >= group->k)
		close_group(dec, group);
	else if (list_empty(&group->solvable) && count_solvable(group, member->index % group->m))
		list_add_tail(&group->solvable, &dec->solvable);
}

static bool begin_task(struct sdr_decoder *dec, struct group *group)
{
	struct sdr_decoding *work = dec->work;
	u32 class = 0, wanted;
	struct sdr_shard_copy *copy;

	while (!(wanted = count_solvable(group, class)))
		if (group->code == SDR_CODE_MDS || ++class == group->m)
			return false;
	if (!work) {
		work = sdr_alloc(sizeof(*work));
		if (!work)
			return false;
		work->nr_out = 0;
		dec->work = work;
		dec->uncounted_bytes += sizeof(*work);
	}

	memset(work->data, 0, group->k * sizeof(work->data[0]));
	memset(work->parity, 0, sizeof(work->parity));
	for (copy = group->copies; copy; copy = copy->next) {
		if (copy->slot < SDR_EC_MAX_K)
			work->data[copy->slot] = (struct sdr_shard){ copy->data, copy->len };
		else if (group->code == SDR_CODE_MDS || copy->slot == SDR_EC_MAX_K + class)
			work->parity[copy->slot - SDR_EC_MAX_K] = copy->data;
	}
	while (work->nr_out < wanted) {
		copy = new_copy(dec, group->len);
		if (!copy)
			return false;
		work->out[work->nr_out++] = copy->data;
	}
	return sdr_codec_begin_decode(&work->task, group->code, work->data, group->k, work->parity,
				      group->m, group->len, work->out, work->index,
				      &work->scratch) == wanted;
}

static void end_task(struct sdr_decoder *dec, struct group *group)
{
	struct sdr_decoding *work = dec->work;

	while (work->nr_out) {
		struct sdr_shard_copy *copy = pop_output(work);

		if (has(group, work->index[work->nr_out])) {
			free_copy(dec, copy);
			continue;
		}
		mark(group, work->index[work->nr_out]);
		copy->next = dec->rebuilt;
		dec->rebuilt = copy;
	}
	dec->rebuilt_group = group->node.key % BIT(SDR_GROUP_BITS);
	if (group->nr_data >= group->k)
		close_group(dec, group);
}

struct sdr_shard_copy *sdr_decoder_rebuild(struct sdr_decoder *dec, u32 *number)
{
	struct sdr_shard_copy *copy;

	spin_lock(&dec->lock);
	while (!dec->rebuilt && !list_empty(&dec->solvable) && sdr_quantum_has_room()) {
		struct group *group = list_first_entry(&dec->solvable, struct group, solvable);

		sdr_quantum_use(50 * group->k);
		if (!(dec->work && dec->work->nr_out) && !begin_task(dec, group))
			unqueue(dec, group);
		else if (sdr_codec_continue(&dec->work->task))
			end_task(dec, group);
	}
	copy = sdr_quantum_has_room() ? dec->rebuilt : NULL;
	if (copy) {
		dec->rebuilt = copy->next;
		dec->uncounted_bytes -= sizeof(*copy) + copy->len;
		*number = dec->rebuilt_group;
	}
	unlock(dec);
	return copy;
}

bool sdr_parity_is_valid(const struct sdr_member *parity)
{
	return (parity->code == SDR_CODE_XOR || parity->code == SDR_CODE_MDS) && parity->k &&
	       parity->k <= SDR_EC_MAX_K && parity->m <= SDR_EC_MAX_M && parity->index < parity->m;
}

static bool is_within(const struct sdr_decoder *dec, u64 limit_bytes)
{
	return atomic64_read(dec->pool_bytes) + dec->uncounted_bytes <= limit_bytes;
}

void sdr_decoder_add(struct sdr_decoder *dec, const struct sdr_member *members, u32 count,
		     u64 limit_bytes, u64 now_ns)
{
	struct group *group;

	spin_lock(&dec->lock);
	for (; count; count--, members++) {
		while (!is_within(dec, limit_bytes) && oldest(dec) && sdr_quantum_step(200))
			evict_oldest(dec);
		group = is_within(dec, limit_bytes) ? find_or_open(dec, members->group) : NULL;
		if (group) {
			group->touched_ns = now_ns;
			add(dec, group, members);
		}
	}
	unlock(dec);
}

u64 sdr_decoder_expire(struct sdr_decoder *dec, u64 before_ns)
{
	u64 touched_ns;

	spin_lock(&dec->lock);
	while (oldest(dec) && oldest(dec)->touched_ns <= before_ns && sdr_quantum_step(200))
		evict_oldest(dec);
	touched_ns = oldest(dec) ? oldest(dec)->touched_ns : U64_MAX;
	if (!oldest(dec) && dec->work) {
		dec->uncounted_bytes -= sizeof(*dec->work);
		sdr_free(dec->work);
		dec->work = NULL;
	}
	unlock(dec);
	return touched_ns;
}

void sdr_decoder_init(struct sdr_decoder *dec, atomic64_t *pool_bytes, atomic64_t *total_bytes)
{
	*dec = (struct sdr_decoder){ .pool_bytes = pool_bytes, .total_bytes = total_bytes };
	spin_lock_init(&dec->lock);
	INIT_LIST_HEAD(&dec->solvable);
}

bool sdr_decoder_fini(struct sdr_decoder *dec)
{
	free_chain(dec, &dec->rebuilt);
	return sdr_decoder_expire(dec, U64_MAX) == U64_MAX;
}
