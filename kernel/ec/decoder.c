// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A group collects copies of its packets until all its data has arrived or been rebuilt. Then only
 * its head stays for a while, so that late parity does not open it again. Losing a group to
 * eviction or a failed allocation costs a resend and nothing else.
 */
#include "ec/decoder.h"

#define SLOTS (SDR_EC_MAX_K + SDR_EC_MAX_M)
#define EVICTIONS_PER_CALL 256

struct copy {
	struct copy *next;
	u32 len;
	u32 slot;		/* The index of data, or SDR_EC_MAX_K plus that of parity. */
	u8 data[] __aligned(16);
};

struct group {
	struct sdr_node node;
	struct copy *copies;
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

static void charge(struct sdr_decoder *dec, s64 bytes)
{
	dec->bytes += bytes;
	atomic64_add(bytes, dec->total_bytes);
}

static void free_copies(struct sdr_decoder *dec, struct group *group)
{
	struct copy *copy;
	s64 bytes = 0;

	while ((copy = group->copies)) {
		group->copies = copy->next;
		bytes += sizeof(*copy) + copy->len;
		sdr_recycle(copy, sizeof(*copy) + copy->len);
	}
	charge(dec, -bytes);
}

static struct group *oldest(const struct sdr_decoder *dec)
{
	return sdr_tree_entry(dec->groups.first, struct group);
}

static void evict_oldest(struct sdr_decoder *dec)
{
	struct group *group = oldest(dec);

	free_copies(dec, group);
	sdr_tree_remove(&dec->groups, &group->node);
	charge(dec, -(s64)sizeof(*group));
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
	charge(dec, sizeof(*group));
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
	struct copy *copy = sdr_alloc(sizeof(*copy) + member->len);

	if (!copy)
		return false;
	copy->next = group->copies;
	copy->len = member->len;
	copy->slot = slot;
	sdr_copy(copy->data, member->data, member->len);
	group->copies = copy;
	charge(dec, sizeof(*copy) + copy->len);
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

/* How many shards can be rebuilt now. With XOR, only the newest member's @class has changed. */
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

static u32 solve(struct group *group, u32 class, struct sdr_decoding *work)
{
	const u32 wanted = count_solvable(group, class);
	u32 i, ready, rebuilt = 0;
	struct copy *copy;

	if (!wanted)
		return 0;
	memset(work->data, 0, group->k * sizeof(work->data[0]));
	memset(work->parity, 0, sizeof(work->parity));
	for (copy = group->copies; copy; copy = copy->next) {
		if (copy->slot < SDR_EC_MAX_K)
			work->data[copy->slot] = (struct sdr_shard){ copy->data, copy->len };
		else if (group->code == SDR_CODE_MDS || copy->slot == SDR_EC_MAX_K + class)
			work->parity[copy->slot - SDR_EC_MAX_K] = copy->data;
	}
	for (ready = 0; ready < wanted; ready++) {
		work->rebuilt[ready] = sdr_alloc(group->len);
		if (!work->rebuilt[ready])
			break;
	}
	if (ready == wanted)
		rebuilt = sdr_codec_decode(group->code, work->data, group->k, work->parity,
					   group->m, group->len, work->rebuilt, work->index,
					   &work->scratch);
	for (i = 0; i < rebuilt; i++)
		mark(group, work->index[i]);
	for (; i < ready; i++)
		sdr_free(work->rebuilt[i]);
	work->len = group->len;
	return rebuilt;
}

static u32 add(struct sdr_decoder *dec, struct group *group, const struct sdr_member *member,
	       struct sdr_decoding *work)
{
	const u32 slot = member->index + (member->code ? SDR_EC_MAX_K : 0);
	u32 rebuilt = 0;

	if (group->done || has(group, slot) || (member->code && !take_shape(group, member)))
		return 0;
	if (!group->code || group->nr_data < group->k) {
		if (!keep(dec, group, member, slot) || !group->code)
			return 0;
		rebuilt = solve(group, member->index % group->m, work);
	}
	if (group->nr_data >= group->k) {
		group->done = true;
		free_copies(dec, group);
	}
	return rebuilt;
}

bool sdr_member_is_valid(const struct sdr_member *member)
{
	if (member->code == SDR_CODE_NONE)
		return member->index < SDR_EC_MAX_K;
	return member->code <= SDR_CODE_MDS && member->k && member->k <= SDR_EC_MAX_K &&
	       member->m <= SDR_EC_MAX_M && member->index < member->m;
}

u32 sdr_decoder_add(struct sdr_decoder *dec, const struct sdr_member *member, u64 limit_bytes,
		    u64 now_ns, struct sdr_decoding *work)
{
	struct group *group;
	u32 i, rebuilt = 0;

	spin_lock(&dec->lock);
	for (i = 0; i < EVICTIONS_PER_CALL && dec->bytes > limit_bytes; i++)
		evict_oldest(dec);
	group = dec->bytes <= limit_bytes ? find_or_open(dec, member->group) : NULL;
	if (group) {
		group->touched_ns = now_ns;
		rebuilt = add(dec, group, member, work);
	}
	spin_unlock(&dec->lock);
	return rebuilt;
}

u64 sdr_decoder_expire(struct sdr_decoder *dec, u64 before_ns)
{
	u64 touched_ns;
	u32 i;

	spin_lock(&dec->lock);
	for (i = 0; i < EVICTIONS_PER_CALL && oldest(dec) && oldest(dec)->touched_ns <= before_ns;
	     i++)
		evict_oldest(dec);
	touched_ns = oldest(dec) ? oldest(dec)->touched_ns : U64_MAX;
	spin_unlock(&dec->lock);
	return touched_ns;
}

void sdr_decoder_init(struct sdr_decoder *dec, atomic64_t *total_bytes)
{
	*dec = (struct sdr_decoder){ .total_bytes = total_bytes };
	spin_lock_init(&dec->lock);
}

void sdr_decoder_fini(struct sdr_decoder *dec)
{
	while (oldest(dec))
		evict_oldest(dec);
}
