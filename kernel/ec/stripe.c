// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Packet n of a stripe is shard n / lanes of group n % lanes, so a burst is shared among groups.
 * Parity is computed when the stripe closes: only then is k known, and with it the right m.
 */
#include "ec/stripe.h"

static struct sdr_lane *lane_alloc(u32 max_k)
{
	struct sdr_lane *lane;

	lane = sdr_alloc(sizeof(*lane) + max_k * (sizeof(lane->data[0]) + sizeof(void *)));
	if (lane) {
		memset(lane, 0, sizeof(*lane));
		lane->tokens = (void **)&lane->data[max_k];
	}
	return lane;
}

bool sdr_stripe_add(struct sdr_stripe *stripe, const struct sdr_plan *plan,
		    const struct sdr_shard *shard, void *token, u64 now_ns, u32 *group, u8 *index)
{
	const u32 turn = stripe->count ? stripe->count % stripe->nr_lanes : 0;
	struct sdr_lane *lane = stripe->lanes[turn];

	if (!stripe->count)
		stripe->max_k = plan->max_k;
	if (!lane) {
		lane = lane_alloc(stripe->max_k);
		if (!lane)
			return false;
		stripe->lanes[turn] = lane;
	}
	if (!stripe->count++) {
		stripe->nr_lanes = plan->lanes;
		stripe->close_ns = now_ns + plan->life_ns;
	}
	if (stripe->count == stripe->nr_lanes * stripe->max_k)
		stripe->close_ns = 0;
	stripe->idle_close_ns = U64_MAX;

	*group = stripe->first_group + turn;
	*index = lane->k;
	lane->tokens[lane->k] = token;
	lane->data[lane->k++] = *shard;
	lane->len = max(lane->len, shard->len);
	return true;
}

void sdr_stripe_note(struct sdr_stripe *stripe, const struct sdr_plan *plan, bool large,
		     bool ends_message, u64 now_ns)
{
	stripe->large |= large;
	if (!stripe->large && stripe->count >= stripe->nr_lanes * plan->max_batch_k)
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
	const u32 share = min_t(u64, div_u64(queue_bytes, SDR_MAX_BATCH * plan->lanes), U32_MAX);
	const struct sdr_lane *lane;

	if (plan->saturated)
		return U32_MAX;
	lane = stripe->count ? stripe->lanes[stripe->count % stripe->nr_lanes] : NULL;
	return max(share >= plan->min_pack_bytes ? share : 0, lane ? lane->len : 0);
}

void sdr_stripe_idle(struct sdr_stripe *stripe, const struct sdr_plan *plan, u64 now_ns)
{
	if (!stripe->count)
		return;
	if (!stripe->large && stripe->count >= stripe->nr_lanes * plan->batch_k)
		stripe->close_ns = 0;
	stripe->idle_close_ns = min(stripe->idle_close_ns, now_ns + plan->idle_ns);
}

u64 sdr_stripe_deadline_ns(const struct sdr_stripe *stripe)
{
	return stripe->count ? min(stripe->close_ns, stripe->idle_close_ns) : U64_MAX;
}

void sdr_stripe_reset(struct sdr_stripe *stripe)
{
	const u32 next_group = stripe->first_group + min(stripe->nr_lanes, stripe->count);
	u32 i;

	for (i = 0; i < stripe->nr_lanes; i++)
		sdr_free(stripe->lanes[i]);
	*stripe = (struct sdr_stripe){ .first_group = next_group };
}
