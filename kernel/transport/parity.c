// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turns a closed stripe into parity packets.
 *
 * XOR parity may be left to an engine. The stripe is then kept, and data waits, until the engine is
 * done. If it fails or takes too long, the CPU starts again in other buffers, so that whatever the
 * engine may still write is never sent.
 */
#include "transport/flow.h"

#define MIN_ENGINE_PATIENCE_NS NSEC_PER_MSEC

static void release_stripe(struct sdr_stripe *stripe)
{
	u32 i, j;

	for (i = 0; i < stripe->nr_lanes && stripe->lanes[i]; i++) {
		const struct sdr_lane *lane = stripe->lanes[i];

		for (j = 0; j < lane->k; j++) {
			const struct sdr_buf buf = { lane->data[j].data - SDR_SHARD_OFFSET,
						     lane->tokens[j] };

			sdr_drv_buf_put(&buf);
		}
	}
	sdr_stripe_reset(stripe);
}

static void release_parity(struct sdr_coding_state *coding)
{
	while (coding->next_parity < coding->nr_parity)
		sdr_drv_buf_put(&coding->parity[coding->next_parity++].frame.buf);
	sdr_free(coding->parity);
	coding->parity = NULL;
	coding->nr_parity = 0;
	coding->next_parity = 0;
}

void sdr_coding_fini(struct sdr_coding_state *coding)
{
	release_stripe(&coding->stripe);
	release_parity(coding);
}

u64 sdr_coding_deadline_ns(const struct sdr_coding_state *coding)
{
	if (unlikely(coding->engine_ns))
		return READ_ONCE(coding->sums) ? coding->engine_ns : 1;
	return coding->parity ? SDR_NEVER : sdr_stripe_deadline_ns(&coding->stripe);
}

static u32 lanes_in_use(const struct sdr_stripe *stripe)
{
	return min(stripe->nr_lanes, stripe->count);
}

/* Queues parity j of each group before parity j + 1 of any, so that a burst is shared here too.
 * Without memory the groups go without parity, and resends repair them.
 */
static bool queue_parity(struct sdr_flow *flow, enum sdr_code code)
{
	struct sdr_coding_state *coding = &flow->coding;
	const u32 nr_lanes = lanes_in_use(&coding->stripe);
	u32 i, j, most_m = 0;

	for (i = 0; i < nr_lanes; i++)
		most_m = max(most_m, coding->stripe.lanes[i]->m);
	coding->parity = sdr_alloc(nr_lanes * most_m * sizeof(*coding->parity));
	if (!coding->parity)
		return false;
	for (j = 0; j < most_m; j++) {
		for (i = 0; i < nr_lanes; i++) {
			const struct sdr_lane *lane = coding->stripe.lanes[i];
			struct sdr_parity *parity = &coding->parity[coding->nr_parity];
			struct sdr_frame *frame = &parity->frame;

			if (j >= lane->m)
				continue;
			frame->len = SDR_HDR_BYTES + lane->len;
			parity->group = coding->stripe.first_group + i;
			parity->shape = code << 16 | lane->k << 8 | lane->m;
			parity->index = j;
			if (!sdr_drv_buf_reserve(flow->link, frame->len, &frame->buf)) {
				release_parity(coding);
				return false;
			}
			sdr_drv_buf_commit(flow->link, &frame->buf, frame->len);
			coding->nr_parity++;
		}
	}
	return true;
}

static void encode_lane(struct sdr_coding_state *coding, u32 index, enum sdr_code code)
{
	const struct sdr_lane *lane = coding->stripe.lanes[index];
	u8 *bodies[SDR_EC_MAX_M];
	u32 i;

	for (i = 0; i < coding->nr_parity; i++)
		if (coding->parity[i].group == coding->stripe.first_group + index)
			bodies[coding->parity[i].index] = coding->parity[i].frame.buf.data +
							  SDR_HDR_BYTES;
	sdr_codec_encode(code, lane->data, lane->k, bodies, lane->m, lane->len);
}

static void encode(struct sdr_coding_state *coding, enum sdr_code code)
{
	u32 i;

	for (i = 0; i < lanes_in_use(&coding->stripe); i++)
		encode_lane(coding, i, code);
}

/* An engine sums two or more buffers of one length. */
static bool suits_engine(const struct sdr_stripe *stripe)
{
	u32 i, j;

	for (i = 0; i < lanes_in_use(stripe); i++) {
		const struct sdr_lane *lane = stripe->lanes[i];

		if (lane->k < 2 * lane->m || lane->k > SDR_MAX_SUM_SOURCES * lane->m)
			return false;
		for (j = 0; j < lane->k; j++)
			if (lane->data[j].len != lane->len)
				return false;
	}
	return true;
}

static bool start_sum(struct sdr_flow *flow, const struct sdr_parity *parity)
{
	const struct sdr_stripe *stripe = &flow->coding.stripe;
	const struct sdr_lane *lane = stripe->lanes[parity->group - stripe->first_group];
	struct sdr_sum sum;
	u32 i;

	sum.to = parity->frame.buf;
	sum.to.data += SDR_HDR_BYTES;
	sum.len = lane->len;
	sum.count = 0;
	for (i = parity->index; i < lane->k; i += lane->m)
		sum.from[sum.count++] = (struct sdr_buf){ lane->data[i].data, lane->tokens[i] };
	return sdr_drv_link_start_sum(flow->link, &sum);
}

/* Returns whether an engine has taken any of the work. */
static bool start_sums(struct sdr_flow *flow)
{
	struct sdr_coding_state *coding = &flow->coding;
	u32 started = 0;

	if (READ_ONCE(coding->sums) || !suits_engine(&coding->stripe))
		return false;
	spin_lock(&flow->lock);
	while (started < coding->nr_parity && start_sum(flow, &coding->parity[started]))
		started++;
	WRITE_ONCE(coding->sums, started);
	coding->sum_failed = started < coding->nr_parity;
	spin_unlock(&flow->lock);
	return started;
}

void sdr_flow_summed(struct sdr_flow *flow, bool right)
{
	struct sdr_coding_state *coding = &flow->coding;

	spin_lock(&flow->lock);
	coding->sum_failed |= !right;
	WRITE_ONCE(coding->sums, coding->sums - 1);
	if (!coding->sums && !flow->closed)
		sdr_drv_link_defer(flow->link);
	spin_unlock(&flow->lock);
}

static void collect_sums(struct sdr_flow *flow)
{
	struct sdr_coding_state *coding = &flow->coding;
	bool right;
	u32 i;

	spin_lock(&flow->lock);
	right = !coding->sums && !coding->sum_failed;
	spin_unlock(&flow->lock);
	coding->engine_ns = 0;
	if (right) {
		for (i = 0; i < coding->nr_parity; i++)
			sdr_count(flow->host, SDR_CNT_DMA_XOR_BYTES, coding->parity[i].frame.len);
	} else {
		sdr_count(flow->host, SDR_CNT_DMA_FALLBACKS, 1);
		release_parity(coding);
		if (queue_parity(flow, SDR_CODE_XOR))
			encode(coding, SDR_CODE_XOR);
	}
	release_stripe(&coding->stripe);
}

void sdr_coding_close(struct sdr_flow *flow, u64 end_txn, u64 now_ns)
{
	struct sdr_coding_state *coding = &flow->coding;
	const enum sdr_code code = coding->policy.plan.sizing.code;
	struct sdr_stripe *stripe = &coding->stripe;
	u32 i;

	if (coding->engine_ns) {
		collect_sums(flow);
		return;
	}
	for (i = 0; i < lanes_in_use(stripe); i++)
		stripe->lanes[i]->m = sdr_policy_parity(&coding->policy, stripe->lanes[i]->k);
	sdr_count(flow->host, SDR_CNT_EC_GROUPS, lanes_in_use(stripe));
	coding->guard_first_txn = coding->stripe_txn;
	coding->guard_end_txn = end_txn;
	coding->parity_marks = coding->stripe_marks;

	if (queue_parity(flow, code)) {
		if (code == SDR_CODE_XOR && start_sums(flow)) {
			coding->engine_ns =
				now_ns + MIN_ENGINE_PATIENCE_NS + sdr_flow_rtt_ns(flow) / 8;
			return;
		}
		encode(coding, code);
	}
	release_stripe(stripe);
}

void sdr_coding_screen(struct sdr_coding_state *coding, u64 marks, u32 packet_bytes)
{
	bool fit = !(coding->parity_marks & marks);
	u32 i;

	for (i = coding->next_parity; i < coding->nr_parity; i++)
		fit &= coding->parity[i].frame.len <= packet_bytes + SDR_PREFIX_BYTES;
	if (!fit)
		release_parity(coding);
}

void sdr_coding_take_parity(struct sdr_coding_state *coding, struct sdr_draft *draft,
			    struct sdr_frame *frame)
{
	const struct sdr_parity *parity = &coding->parity[coding->next_parity++];

	*frame = parity->frame;
	*draft = (struct sdr_draft){
		.hdr.type = SDR_PKT_PARITY,
		.hdr.group = parity->group,
		.hdr.index = parity->index,
		.hdr.dsn = parity->shape,
	};
	if (coding->next_parity == coding->nr_parity)
		release_parity(coding);
}
