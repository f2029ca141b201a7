// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turns a closed stripe into parity packets. The work is done in slices, and data waits for it.
 *
 * XOR parity may be left to an engine. If that fails or takes too long, the CPU starts again in
 * other buffers, so that whatever the engine may still write is never sent.
 */
#include "transport/flow/lane.h"

#define MIN_ENGINE_PATIENCE_NS NSEC_PER_MSEC

static u32 groups_in_use(const struct sdr_stripe *stripe)
{
	return min(stripe->interleave, stripe->count);
}

static void release_stripe(struct sdr_coding_state *coding)
{
	struct sdr_stripe *stripe = &coding->stripe;
	u32 i, j;

	for (i = 0; i < groups_in_use(stripe); i++) {
		const struct sdr_group *group = stripe->groups[i];

		for (j = 0; j < group->k; j++) {
			const struct sdr_buf buf = { group->data[j].data - SDR_SHARD_OFFSET,
						     group->tokens[j] };

			sdr_drv_buf_put(&buf, 1);
		}
	}
	sdr_quantum_use(50 * stripe->count);
	sdr_stripe_reset(stripe);
	coding->computing = false;
}

static void release_packets(struct sdr_parities *parity)
{
	while (parity->allocated > parity->sent)
		sdr_drv_buf_put(&parity->packet[--parity->allocated].frame.buf, 1);
}

static void release_parity(struct sdr_coding_state *coding)
{
	if (coding->parity)
		release_packets(coding->parity);
	sdr_free(coding->parity);
	coding->parity = NULL;
}

void sdr_coding_fini(struct sdr_coding_state *coding)
{
	release_stripe(coding);
	release_parity(coding);
}

u64 sdr_coding_deadline_ns(const struct sdr_lane *lane)
{
	const struct sdr_coding_state *coding = &lane->runner.coding;

	if (unlikely(coding->computing))
		return coding->engine_ns && READ_ONCE(lane->sender.sums) ? coding->engine_ns : 0;
	if (coding->parity || !coding->stripe.count)
		return SDR_NEVER;
	return sdr_stripe_deadline_ns(&coding->stripe);
}

/* Lists parity j of each group before parity j + 1 of any, so that a burst is shared here too. */
static struct sdr_parities *plan_parity(struct sdr_coding_state *coding)
{
	const enum sdr_code code = coding->policy.plan.sizing.code;
	const struct sdr_stripe *stripe = &coding->stripe;
	struct sdr_parities *parity;
	u32 i, j, count = 0;

	for (i = 0; i < groups_in_use(stripe); i++) {
		stripe->groups[i]->m = sdr_policy_parity(&coding->policy, stripe->groups[i]->k);
		count += stripe->groups[i]->m;
	}
	parity = sdr_alloc(sizeof(*parity) + count * sizeof(parity->packet[0]));
	if (!parity)
		return NULL;

	*parity = (struct sdr_parities){ .code = code };
	for (j = 0; parity->count < count; j++) {
		for (i = 0; i < groups_in_use(stripe); i++) {
			const struct sdr_group *group = stripe->groups[i];

			if (j < group->m)
				parity->packet[parity->count++] = (struct sdr_parity){
					.frame.len = SDR_HDR_BYTES + group->len,
					.group = stripe->first_group + i,
					.shape = code << 16 | group->k << 8 | group->m,
					.index = j,
				};
		}
	}
	return parity;
}

/* Goes on for as long as the quantum allows. False if memory is short. */
static bool allocate(struct sdr_lane *lane, struct sdr_parities *parity)
{
	while (parity->allocated < parity->count && sdr_quantum_step(100)) {
		struct sdr_frame *frame = &parity->packet[parity->allocated].frame;

		if (!sdr_drv_buf_alloc(lane->link, frame->len, frame, 1))
			return false;
		parity->allocated++;
	}
	return true;
}

static void begin_group(const struct sdr_stripe *stripe, struct sdr_parities *parity)
{
	const struct sdr_group *group = stripe->groups[parity->groups_begun];
	const struct sdr_parity *packet;

	for (packet = parity->packet; packet < parity->packet + parity->count; packet++)
		if (packet->group == stripe->first_group + parity->groups_begun)
			parity->bodies[packet->index] = packet->frame.buf.data + SDR_HDR_BYTES;
	sdr_codec_begin_encode(&parity->task, parity->code, group->data, group->k, parity->bodies,
			       group->m, group->len);
	parity->groups_begun++;
}

static void encode(struct sdr_coding_state *coding)
{
	struct sdr_parities *parity = coding->parity;

	while (sdr_codec_continue(&parity->task)) {
		if (parity->groups_begun == groups_in_use(&coding->stripe)) {
			release_stripe(coding);
			return;
		}
		begin_group(&coding->stripe, parity);
	}
}

/* An engine sums two or more buffers of one length. */
static bool suits_engine(const struct sdr_stripe *stripe)
{
	u32 i, j;

	for (i = 0; i < groups_in_use(stripe); i++) {
		const struct sdr_group *group = stripe->groups[i];

		if (group->k < 2 * group->m || group->k > SDR_MAX_SUM_SOURCES * group->m)
			return false;
		for (j = 0; j < group->k; j++)
			if (group->data[j].len != group->len)
				return false;
	}
	return true;
}

static void end_sum(struct sdr_lane *lane, bool right)
{
	struct sdr_sender *sender = &lane->sender;

	spin_lock(&sender->lock);
	sender->sum_failed |= !right;
	WRITE_ONCE(sender->sums, sender->sums - 1);
	if (!sender->sums)
		sdr_lane_wake(lane);
	spin_unlock(&sender->lock);
}

static bool start_sum(struct sdr_lane *lane, const struct sdr_parity *packet)
{
	const struct sdr_stripe *stripe = &lane->runner.coding.stripe;
	const struct sdr_group *group = stripe->groups[packet->group - stripe->first_group];
	struct sdr_sum sum;
	u32 i;

	sum.to = packet->frame.buf;
	sum.to.data += SDR_HDR_BYTES;
	sum.len = group->len;
	sum.count = 0;
	sum.done = end_sum;
	for (i = packet->index; i < group->k; i += group->m)
		sum.from[sum.count++] = (struct sdr_buf){ group->data[i].data, group->tokens[i] };
	return sdr_quantum_step(1500) && sdr_drv_link_start_sum(lane->link, &sum);
}

/* Returns whether an engine has taken any of the work. */
static bool start_sums(struct sdr_lane *lane, const struct sdr_parities *parity)
{
	struct sdr_sender *sender = &lane->sender;
	u32 started = 0;

	if (parity->code != SDR_CODE_XOR || parity->engine_failed || parity->groups_begun ||
	    READ_ONCE(sender->sums) || !suits_engine(&lane->runner.coding.stripe))
		return false;

	spin_lock(&sender->lock);
	while (started < parity->count && start_sum(lane, &parity->packet[started]))
		started++;
	WRITE_ONCE(sender->sums, started);
	sender->sum_failed = started < parity->count;
	spin_unlock(&sender->lock);
	return started;
}

static void collect_sums(struct sdr_lane *lane, struct sdr_parities *parity)
{
	struct sdr_sender *sender = &lane->sender;
	struct sdr_host *host = lane->flow->host;
	u32 i;

	spin_lock(&sender->lock);
	parity->engine_failed = sender->sums || sender->sum_failed;
	spin_unlock(&sender->lock);

	lane->runner.coding.engine_ns = 0;
	if (parity->engine_failed) {
		sdr_count(host, SDR_CNT_DMA_FALLBACKS, 1);
		release_packets(parity);
		return;
	}
	for (i = 0; i < parity->count; i++)
		sdr_count(host, SDR_CNT_DMA_XOR_BYTES, parity->packet[i].frame.len);
	release_stripe(&lane->runner.coding);
}

void sdr_coding_close(struct sdr_lane *lane, u64 end_txn, u64 now_ns)
{
	struct sdr_coding_state *coding = &lane->runner.coding;

	if (coding->engine_ns) {
		collect_sums(lane, coding->parity);
		if (!coding->computing)
			return;
	} else if (!coding->computing) {
		sdr_count(lane->flow->host, SDR_CNT_EC_GROUPS, groups_in_use(&coding->stripe));
		coding->covered_first_txn = coding->stripe_txn;
		coding->covered_end_txn = end_txn;
		coding->parity_marks = coding->stripe_marks;
		coding->parity = plan_parity(coding);
		coding->computing = true;
	}

	/* Without memory the groups go without parity, and resends repair them. */
	if (!coding->parity || !allocate(lane, coding->parity))
		sdr_coding_fini(coding);
	else if (coding->parity->allocated < coding->parity->count)
		return;
	else if (start_sums(lane, coding->parity))
		coding->engine_ns = now_ns + MIN_ENGINE_PATIENCE_NS +
				    sdr_flow_rtt_ns(lane->flow) / 8;
	else
		encode(coding);
}

void sdr_coding_note_sent(struct sdr_lane *lane)
{
	struct sdr_coding_state *coding = &lane->runner.coding;
	struct sdr_recovery *rec = &lane->sender.recovery;

	if (!coding->covered_end_txn || coding->parity)
		return;
	sdr_loss_parity_sent(rec, coding->covered_first_txn, coding->covered_end_txn,
			     rec->last_sent_ns);
	coding->covered_end_txn = 0;
}

void sdr_coding_screen(struct sdr_coding_state *coding, u64 marks, u32 packet_bytes)
{
	const struct sdr_parities *parity = coding->parity;
	bool fit = !(coding->parity_marks & marks);
	u32 i;

	for (i = parity->sent; i < parity->count; i++)
		fit &= parity->packet[i].frame.len <= packet_bytes + SDR_PREFIX_BYTES;
	if (!fit)
		release_parity(coding);
}

void sdr_coding_take_parity(struct sdr_coding_state *coding, struct sdr_draft *draft,
			    struct sdr_frame *frame)
{
	const struct sdr_parity *packet = &coding->parity->packet[coding->parity->sent++];

	*frame = packet->frame;
	*draft = (struct sdr_draft){
		.hdr.type = SDR_PKT_PARITY,
		.hdr.group = packet->group,
		.hdr.index = packet->index,
		.hdr.dsn = packet->shape,
	};
	if (coding->parity->sent == coding->parity->count)
		release_parity(coding);
}
