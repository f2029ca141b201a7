// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Packet n of a stripe is shard n / d of group n % d, so a burst is shared among d groups.
 * Parity is computed when the stripe closes: only then is k known, and with it the right m.
 */
#include "ec/stripe.h"

static struct sdr_group *group_alloc(u32 max_k)
{
	struct sdr_group *group;

	group = sdr_alloc(sizeof(*group) + max_k * (sizeof(group->data[0]) + sizeof(void *)));
	if (group) {
		memset(group, 0, sizeof(*group));
		group->tokens = (void **)&group->data[max_k];
	}
	return group;
}

bool sdr_stripe_add(struct sdr_stripe *stripe, const struct sdr_plan *plan,
		    const struct sdr_shard *shard, void *token, u64 now_ns, u32 *number, u8 *index)
{
	const u32 turn = stripe->count ? stripe->count % stripe->interleave : 0;
	struct sdr_group *group = stripe->groups[turn];

	if (!stripe->count)
		stripe->max_k = plan->max_k;
	if (!group) {
		group = group_alloc(stripe->max_k);
		if (!group)
			return false;
		stripe->groups[turn] = group;
	}
	if (!stripe->count++) {
		stripe->interleave = plan->interleave;
		stripe->close_ns = now_ns + plan->life_ns;
	}
	if (stripe->count == stripe->interleave * stripe->max_k)
		stripe->close_ns = 0;
	stripe->idle_close_ns = U64_MAX;

	*number = stripe->first_group + turn;
	*index = group->k;
	group->tokens[group->k] = token;
	group->data[group->k++] = *shard;
	group->len = max(group->len, shard->len);
	return true;
}

void sdr_stripe_note(struct sdr_stripe *stripe, const struct sdr_plan *plan, bool large,
		     bool ends_message, u64 now_ns)
{
	stripe->large |= large;
	if (!stripe->large && stripe->count >= stripe->interleave * plan->max_batch_k)
		stripe->close_ns = 0;
	/* Until a message ends in it, a late repair keeps nobody waiting. */
	if (ends_message)
		stripe->close_ns = min(stripe->close_ns, now_ns + plan->wait_ns);
}

/* Parity is as long as a group's longest packet, so packing pays only if the queue can keep it up
 * for a whole window. A shorter queue fills packets no further than the group's longest.
 */
u32 sdr_stripe_pack_bytes(const struct sdr_stripe *stripe, const struct sdr_plan *plan,
			  u64 queue_bytes)
{
	const u32 share = min_t(u64, div_u64(queue_bytes, SDR_MAX_BATCH * plan->interleave),
				U32_MAX);
	const struct sdr_group *group;

	if (plan->saturated)
		return U32_MAX;
	group = stripe->count ? stripe->groups[stripe->count % stripe->interleave] : NULL;
	return max(share >= plan->min_pack_bytes ? share : 0, group ? group->len : 0);
}

void sdr_stripe_idle(struct sdr_stripe *stripe, const struct sdr_plan *plan, u64 now_ns)
{
	if (!stripe->count)
		return;
	if (!stripe->large && stripe->count >= stripe->interleave * plan->batch_k)
		stripe->close_ns = 0;
	stripe->idle_close_ns = min(stripe->idle_close_ns, now_ns + plan->idle_ns);
}

u64 sdr_stripe_deadline_ns(const struct sdr_stripe *stripe)
{
	return stripe->count ? min(stripe->close_ns, stripe->idle_close_ns) : U64_MAX;
}

void sdr_stripe_reset(struct sdr_stripe *stripe)
{
	const u32 next_group = stripe->first_group + min(stripe->interleave, stripe->count);
	u32 i;

	for (i = 0; i < stripe->interleave; i++)
		sdr_free(stripe->groups[i]);
	*stripe = (struct sdr_stripe){ .first_group = next_group };
}
