// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The one place where lanes meet: each brings its batches and its ACKs to the flow's estimator,
 * controller and size search, and all read the limits that come out.
 */
#include "transport/flow/lane.h"

#define MIN_ACK_DELAY_NS (250 * NSEC_PER_USEC)
#define MAX_ACK_DELAY_NS (2 * NSEC_PER_MSEC)
/* A pause of this part of a round trip ends a train of packets. */
#define PAUSE_PARTS 32
/* How much of a late timer the pacer makes up for. */
#define MAX_CATCH_UP_NS (4 * NSEC_PER_MSEC)
/* See size_probe_ns(). */
#define MAX_TRIAL_WAIT_NS (200 * NSEC_PER_MSEC)
/* A NIC may take a millisecond to report what it has sent. */
#define HOST_QUEUE_SHIFT 10

/* Lanes read the clock before they get the lock, and the estimator's time must not go back. */
static u64 advance(struct sdr_congestion *cong, u64 now_ns)
{
	cong->now_ns = max(cong->now_ns, now_ns);
	return cong->now_ns;
}

static void publish_rtt(struct sdr_congestion *cong)
{
	const struct sdr_estimator *est = &cong->est;
	const u64 delay_ns = clamp_t(u64, est->srtt_ns / 16, MIN_ACK_DELAY_NS, MAX_ACK_DELAY_NS);
	struct sdr_limits *limits = &cong->limits;

	WRITE_ONCE(limits->srtt_ns, est->srtt_ns);
	WRITE_ONCE(limits->base_ns, est->base.ns);
	WRITE_ONCE(limits->slowest_rtt_ns, est->slowest_rtt_ns);
	WRITE_ONCE(limits->ack_delay_ns, delay_ns);
	WRITE_ONCE(limits->patience_ns, max(est->slowest_rtt_ns, est->srtt_ns) + delay_ns +
					max(4 * est->deviation_ns, est->srtt_ns / 8));
}

/* Size probes keep to the pace, or a crowd's would fill a slow link. But a narrow hop has ruined
 * the pace, so the trial that would find one cannot wait for long.
 */
static u64 size_probe_ns(const struct sdr_congestion *cong, bool busy)
{
	const u64 due_ns = sdr_mtu_deadline_ns(&cong->mtu, busy), pace_ns = cong->limits.pace_ns;

	if (likely(due_ns == SDR_NEVER))
		return due_ns;
	if (cong->mtu.trial_bytes == cong->mtu.packet_bytes)
		return max(due_ns, min(pace_ns, cong->last_sent_ns + MAX_TRIAL_WAIT_NS));
	return max(due_ns, pace_ns);
}

static void publish_size(struct sdr_congestion *cong)
{
	struct sdr_limits *limits = &cong->limits;

	WRITE_ONCE(limits->size_probe_ns[false], size_probe_ns(cong, false));
	WRITE_ONCE(limits->size_probe_ns[true], size_probe_ns(cong, true));
	WRITE_ONCE(limits->packet_bytes, cong->mtu.packet_bytes);
	WRITE_ONCE(limits->impassable, cong->mtu.impassable);
	/* Where a round trip costs little, a first window of many short packets would cost more. */
	WRITE_ONCE(limits->awaits_size,
		   cong->mtu.flying && !cong->newest_sent_ns && cong->est.srtt_ns < NSEC_PER_MSEC);
}

/* A little in the host's own queue keeps its link busy, and more would only wait there. The pace of
 * a start is no measure of that link, since it may be many times as fast.
 */
static void publish_rate(struct sdr_congestion *cong)
{
	const u64 rate = sdr_cc_rate(&cong->cc), queued_rate = min(cong->cc.pacing_rate, 2 * rate);
	struct sdr_limits *limits = &cong->limits;

	WRITE_ONCE(limits->batch_bytes, cong->cc.batch_bytes);
	WRITE_ONCE(limits->ack_bytes, cong->cc.ack_bytes);
	WRITE_ONCE(limits->bdp_bytes, sdr_bytes_in(rate, cong->est.base.ns));
	WRITE_ONCE(limits->host_queue_bytes,
		   (queued_rate >> HOST_QUEUE_SHIFT) + 2 * cong->mtu.packet_bytes);
}

static void publish_window(struct sdr_flow *flow)
{
	struct sdr_congestion *cong = &flow->congestion;
	const u64 bytes = cong->limits.inflight_bytes;

	if (bytes - cong->counted_bytes >= SDR_FLIGHT_STEP_BYTES ||
	    bytes >= cong->allowed_bytes / 2)
		sdr_flow_count_flight(flow);
	WRITE_ONCE(cong->limits.window_bytes, min(cong->cc.window_bytes, cong->allowed_bytes));
}

static void publish(struct sdr_flow *flow)
{
	publish_size(&flow->congestion);
	publish_rate(&flow->congestion);
	publish_window(flow);
}

void sdr_congestion_init(struct sdr_flow *flow, const struct sdr_terms *peer, u64 rtt_ns,
			 u64 idle_probe_ns, u64 now_ns)
{
	struct sdr_congestion *cong = &flow->congestion;
	u32 i;

	for (i = 0; i < SDR_MAX_PATHS; i++)
		cong->ports[i] = i;
	cong->limits.pace_ns = now_ns;
	cong->limits.answered_ns = now_ns;
	cong->limits.peer_max_packet = peer->max_packet;
	cong->peer_free_bytes = (u64)peer->free_kib << 10;
	cong->train_ns = now_ns;
	cong->now_ns = now_ns;

	sdr_mtu_init(&cong->mtu,
		     min_t(u32, sdr_drv_max_packet(flow->host, &flow->key), peer->max_packet));
	cong->mtu.idle_probe_ns = idle_probe_ns;
	sdr_estimator_init(&cong->est, rtt_ns, now_ns);
	cong->est.known_rate = flow->known.rate;
	cong->est.losses.usual = flow->known.usual;
	sdr_estimate_restore(&cong->loss, &flow->known.loss, now_ns);
	sdr_cc_init(&cong->cc, flow->host->config, &cong->est, sdr_mtu_expected_bytes(&cong->mtu));
	publish_rtt(cong);
	publish(flow);
}

static void count_flight(struct sdr_congestion *cong, const struct sdr_lane *lane)
{
	const u64 bytes = lane->sender.recovery.inflight_bytes;

	WRITE_ONCE(cong->limits.inflight_bytes,
		   cong->limits.inflight_bytes + bytes - cong->lane_bytes[lane->index]);
	cong->lane_bytes[lane->index] = bytes;
}

/* A long train, or a wait for the window, shows that the flow could use more. */
static void follow_train(struct sdr_congestion *cong, enum sdr_limit limit, u64 now_ns)
{
	const u64 pause_ns = cong->est.base.ns / PAUSE_PARTS;
	const bool paused =
		now_ns > cong->limits.pace_ns + (limit == SDR_LIMIT_APPLICATION ? 0 : pause_ns);
	/* A late timer ends the train, but not the backlog. */
	const bool busy = !paused || limit == SDR_LIMIT_PACING;

	if (limit == SDR_LIMIT_WINDOW || (busy && now_ns > cong->train_ns + pause_ns))
		cong->est.interval.limited = true;
	if (paused)
		cong->train_ns = now_ns;
	if (limit != SDR_LIMIT_PACING && cong->newest_sent_ns)
		cong->est.app_limited = limit == SDR_LIMIT_APPLICATION;
}

/* The time that it took to build the batch is part of the pause after the one before. */
static void pace(struct sdr_congestion *cong, const struct sdr_departure *departure)
{
	const u64 start_ns = departure->planned_ns;
	/* Only a lane that was waiting for its timer has anything to make up for. */
	const u64 catch_up_ns = departure->limit == SDR_LIMIT_PACING ?
				min_t(u64, cong->est.base.ns / 4, MAX_CATCH_UP_NS) : 0;

	WRITE_ONCE(cong->limits.pace_ns,
		   max(cong->limits.pace_ns, start_ns - min(catch_up_ns, start_ns)) +
		   div64_u64((u64)departure->bytes * NSEC_PER_SEC, cong->cc.pacing_rate));
}

static noinline void review_lanes(struct sdr_flow *flow, u64 now_ns)
{
	const struct sdr_config *config = flow->host->config;
	const u32 most = min(READ_ONCE(config->max_lanes), sdr_drv_nr_cpus());
	const u32 count = sdr_spread_review(&flow->spread, READ_ONCE(config->min_lanes), most,
					    flow->congestion.est.srtt_ns, now_ns);

	if (count != flow->spread.nr_open && sdr_flow_add_lanes(flow, count))
		sdr_spread_open(&flow->spread, count);
}

void sdr_congestion_depart(struct sdr_lane *lane, struct sdr_departure *departure)
{
	struct sdr_flow *flow = lane->flow;
	struct sdr_congestion *cong = &flow->congestion;
	u64 now_ns;

	spin_lock(&flow->lock);
	now_ns = advance(cong, departure->sent_ns);
	if (sdr_cc_set_packet_bytes(&cong->cc, sdr_mtu_expected_bytes(&cong->mtu), now_ns))
		publish_rate(cong);
	follow_train(cong, departure->limit, now_ns);
	departure->sent_ns = now_ns;
	departure->train_ns = cong->train_ns;
	departure->sent_bytes = cong->sent_bytes;
	cong->sent_bytes += departure->bytes;
	cong->last_sent_ns = now_ns;
	count_flight(cong, lane);

	/* Under a slow pace, probes and reports could otherwise put data off for ever. */
	if (departure->paced && (!departure->size_probe || cong->newest_sent_ns))
		pace(cong, departure);
	if (unlikely(cong->limits.size_probe_ns[true] != SDR_NEVER))
		publish_size(cong);
	publish_window(flow);

	flow->spread.bytes[lane->index] += departure->bytes;
	flow->spread.behind_ns[lane->index] += departure->behind_ns;
	if (unlikely(now_ns >= flow->spread.review_ns))
		review_lanes(flow, now_ns);
	spin_unlock(&flow->lock);
}

static void take_ack(struct sdr_congestion *cong, struct sdr_feedback *feedback)
{
	const struct sdr_wire_ack *ack = feedback->ack;
	struct sdr_sample *sample = feedback->samples;
	u32 i, paths;

	if (feedback->newest) {
		cong->peer_free_bytes = (u64)be32_to_cpu(ack->free_kib) << 10;
		WRITE_ONCE(cong->limits.peer_max_packet, be16_to_cpu(ack->max_packet));
	}
	sdr_estimator_add_ack(&cong->est, feedback->delivery.now_ns - be64_to_cpu(ack->clock_ns),
			      cong->now_ns);
	for (i = 0; i < feedback->nr_samples; i++, sample++) {
		sdr_estimator_add_sample(&cong->est, sample);
		sample->transit_ns = cong->est.path[sample->path].queue_ns;
	}
	for (paths = feedback->arrived_paths; paths; paths &= paths - 1)
		sdr_mtu_arrived(&cong->mtu, __ffs64(paths), feedback->longest[__ffs64(paths)]);
}

/* @lanes has a bit for each. */
static void wake_others(struct sdr_lane *lane, u32 lanes)
{
	for (lanes &= ~BIT(lane->index); lanes; lanes &= lanes - 1)
		sdr_lane_wake(lane->flow->lanes[__ffs64(lanes)]);
}

void sdr_congestion_feed(struct sdr_lane *lane, struct sdr_feedback *feedback)
{
	struct sdr_delivery *delivery = &feedback->delivery;
	struct sdr_flow *flow = lane->flow;
	struct sdr_congestion *cong = &flow->congestion;
	u32 resting = 0;

	spin_lock(&flow->lock);
	/* Half, so as not to miss a lane that is just coming to rest. */
	if (unlikely(advance(cong, delivery->now_ns) >= cong->limits.answered_ns + SDR_REST_NS / 2))
		resting = BIT(flow->nr_lanes) - 1;
	WRITE_ONCE(cong->limits.answered_ns, cong->now_ns);
	cong->newest_sent_ns = max(cong->newest_sent_ns, lane->sender.recovery.newest_sent_ns);
	if (feedback->ack)
		take_ack(cong, feedback);

	delivery->now_ns = cong->now_ns;
	delivery->inflight_bytes = cong->limits.inflight_bytes;
	if (delivery->marked_packets)
		cong->congested_ns = cong->now_ns;
	if (delivery->acked_bytes || delivery->marked_packets)
		sdr_cc_update(&cong->cc, delivery);
	publish_rtt(cong);
	spin_unlock(&flow->lock);
	wake_others(lane, resting);
}

void sdr_congestion_judge(struct sdr_lane *lane, const struct sdr_run *runs, u32 count, u64 now_ns)
{
	struct sdr_flow *flow = lane->flow;
	struct sdr_congestion *cong = &flow->congestion;
	u32 waiting;

	spin_lock(&flow->lock);
	now_ns = advance(cong, now_ns);
	for (; count; count--, runs++) {
		const enum sdr_verdict verdict = sdr_cc_judge(&cong->cc, runs, now_ns);

		/* Only what met no congestion reaches the coding policy. */
		if (verdict == SDR_VERDICT_FAIR)
			sdr_estimate_add(&cong->loss, runs->packets, runs->lost, now_ns);
		else if (verdict == SDR_VERDICT_CONGESTED)
			sdr_estimate_retract(&cong->loss);
	}
	count_flight(cong, lane);
	publish(flow);
	waiting = cong->limits.inflight_bytes < cong->limits.window_bytes ?
		  cong->limits.waiting_lanes : 0;
	spin_unlock(&flow->lock);
	wake_others(lane, waiting);
}

void sdr_congestion_timeout(struct sdr_flow *flow, u64 now_ns)
{
	spin_lock(&flow->lock);
	sdr_cc_timeout(&flow->congestion.cc, advance(&flow->congestion, now_ns));
	publish(flow);
	spin_unlock(&flow->lock);
}

void sdr_congestion_set_waiting(struct sdr_lane *lane, bool waiting)
{
	struct sdr_limits *limits = &lane->flow->congestion.limits;

	if ((READ_ONCE(limits->waiting_lanes) >> lane->index & 1) == waiting)
		return;
	spin_lock(&lane->flow->lock);
	WRITE_ONCE(limits->waiting_lanes, limits->waiting_lanes ^ BIT(lane->index));
	spin_unlock(&lane->flow->lock);
}

void sdr_congestion_pushed_back(struct sdr_flow *flow, u64 ns)
{
	spin_lock(&flow->lock);
	flow->congestion.est.interval.pushed_back_ns += div_u64(ns, flow->spread.nr_open);
	spin_unlock(&flow->lock);
}

void sdr_congestion_forget_path(struct sdr_flow *flow, u32 path)
{
	spin_lock(&flow->lock);
	flow->congestion.est.path[path] = (struct sdr_path_delay){};
	spin_unlock(&flow->lock);
}

void sdr_congestion_get_facts(struct sdr_flow *flow, bool sparse, struct sdr_facts *facts,
			      u64 now_ns)
{
	struct sdr_congestion *cong = &flow->congestion;

	spin_lock(&flow->lock);
	sdr_estimate_read(&cong->loss, advance(cong, now_ns), &facts->loss);
	facts->rtt_ns = cong->est.srtt_ns;
	facts->jitter_ns = cong->est.deviation_ns;
	facts->peer_free_bytes = div_u64(cong->peer_free_bytes, flow->spread.nr_open);
	facts->packet_bytes = sdr_mtu_expected_bytes(&cong->mtu);
	/* A tail's parity is then a few packets a round trip, and no buffer has overflowed. */
	facts->has_room = (sparse || sdr_cc_is_starting(&cong->cc)) &&
			  !sdr_cc_has_overflowed(&cong->cc) &&
			  max(cong->est.flight_bytes, cong->limits.inflight_bytes) <=
			  2 * SDR_TAIL_BYTES;
	spin_unlock(&flow->lock);
}

void sdr_congestion_set_route(struct sdr_flow *flow, u32 limit_bytes, u32 hint_bytes, u64 now_ns)
{
	spin_lock(&flow->lock);
	sdr_mtu_set_limits(&flow->congestion.mtu, limit_bytes, hint_bytes, now_ns);
	publish_size(&flow->congestion);
	spin_unlock(&flow->lock);
}

u32 sdr_congestion_plan_probe(struct sdr_flow *flow, u32 nr_paths, u8 *path, u64 now_ns)
{
	struct sdr_mtu *mtu = &flow->congestion.mtu;
	u32 len = 0;

	spin_lock(&flow->lock);
	/* Another lane may have been first. */
	if (!mtu->flying) {
		mtu->path %= nr_paths;
		*path = mtu->path;
		len = sdr_mtu_plan_probe(mtu, now_ns);
		mtu->flying = len;
	}
	publish_size(&flow->congestion);
	spin_unlock(&flow->lock);
	return len;
}

static enum sdr_probe_fate explain_loss(const struct sdr_congestion *cong, u64 sent_ns)
{
	const struct sdr_estimator *est = &cong->est;

	if (sdr_cc_is_hopeless(&cong->cc))
		return SDR_PROBE_HOPELESS;
	if (cong->congested_ns >= sent_ns || est->deviation_ns > est->base.ns / 16 ||
	    est->srtt_ns > est->base.ns + est->base.ns / 8)
		return SDR_PROBE_CROWDED_OUT;
	return SDR_PROBE_LOST;
}

void sdr_congestion_probed(struct sdr_flow *flow, u32 len, u64 sent_ns, enum sdr_probe_fate fate)
{
	struct sdr_congestion *cong = &flow->congestion;
	u32 i, nr_lanes;
	u64 now_ns;

	spin_lock(&flow->lock);
	now_ns = advance(cong, sdr_now_ns());
	if (fate == SDR_PROBE_LOST)
		fate = explain_loss(cong, sent_ns);
	if (sdr_mtu_probed(&cong->mtu, len, fate, now_ns)) {
		sdr_count(flow->host, SDR_CNT_MTU_REDUCTIONS, 1);
		/* The controller took the losses at the narrow hop for congestion. */
		sdr_cc_set_packet_bytes(&cong->cc, cong->mtu.packet_bytes, now_ns);
		sdr_cc_restart(&cong->cc, now_ns);
		WRITE_ONCE(cong->limits.pace_ns, now_ns);
	}
	publish(flow);
	spin_unlock(&flow->lock);

	/* The other lanes' data may have waited for this. */
	nr_lanes = sdr_flow_nr_lanes(flow);
	if (nr_lanes == 1)
		return;
	for (i = 0; i < nr_lanes; i++)
		sdr_lane_wake(flow->lanes[i]);
}

void sdr_congestion_lost(struct sdr_flow *flow, u32 path, u32 len, u32 resends)
{
	spin_lock(&flow->lock);
	sdr_mtu_lost(&flow->congestion.mtu, path, len, resends);
	spin_unlock(&flow->lock);
}
