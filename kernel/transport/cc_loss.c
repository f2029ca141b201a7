// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The model controller's view of loss. The floor is the share lost while the flow is known not to
 * overload the path. A cumulative sum of what is lost beyond the floor finds a rise within a few
 * packets on a clean path, and ignores the chance runs of a lossy one.
 */
#include "transport/cc_ops.h"

/* The floor covers this many packets or rounds, whichever is more. */
#define MEMORY_PACKETS 2048
#define MEMORY_ROUNDS 8
#define MAX_FLOOR (SDR_CC_ONE / 2)

void sdr_cc_loss_learn(struct sdr_cc *cc, u64 bytes, u64 lost_bytes)
{
	u64 memory = max_t(u64, MEMORY_PACKETS * cc->packet_bytes,
			   MEMORY_ROUNDS * cc->model.pipe_bytes);
	struct sdr_cc_loss *loss = &cc->model.loss;

	loss->calm.bytes += bytes;
	loss->calm.lost_bytes += lost_bytes;
	if (loss->calm.bytes > memory) {
		loss->calm.bytes -= loss->calm.bytes / 4;
		loss->calm.lost_bytes -= loss->calm.lost_bytes / 4;
	}
	loss->floor = min(sdr_cc_share(loss->calm.lost_bytes, loss->calm.bytes + 1), MAX_FLOOR);
}

void sdr_cc_loss_relearn(struct sdr_cc *cc, const struct sdr_cc_tally *tally)
{
	cc->model.loss.calm = *tally;
	sdr_cc_loss_learn(cc, 0, 0);
}

/* Of @bytes, what may be lost without suspicion: half as much again as the floor, and 0.4%. */
static u64 tolerated(const struct sdr_cc_loss *loss, u64 bytes)
{
	return sdr_cc_scale(bytes, loss->floor + min(loss->floor / 2, SDR_CC_ONE / 16) +
				   SDR_CC_ONE / 256);
}

/* Chance runs are longer on a lossier path, and losses are reported a part of a round late. */
static u64 alarm_bytes(const struct sdr_cc *cc)
{
	u32 floor = cc->model.loss.floor;
	u32 packets = 3 + min_t(u32, sdr_cc_scale(4000, floor), 40);

	return packets * cc->packet_bytes +
	       sdr_cc_scale(cc->model.pipe_bytes, floor / 4 + SDR_CC_ONE / 1024);
}

void sdr_cc_loss_forget_rise(struct sdr_cc *cc)
{
	cc->model.loss.excess_bytes = 0;
	cc->model.loss.rise = (struct sdr_cc_tally){};
}

/* A run of losses joins the floor only once it has passed with no alarm, and only if the flow was
 * @calm. Otherwise the floor would follow a rise, and hide it. Trims never join it.
 */
bool sdr_cc_loss_rose(struct sdr_cc *cc, const struct sdr_cc_event *event, bool calm)
{
	u64 lost = (u64)event->lost_bytes + event->trimmed_bytes;
	struct sdr_cc_loss *loss = &cc->model.loss;
	u64 allowed = tolerated(loss, event->acked_bytes + lost);

	loss->rise.bytes += (u64)event->acked_bytes + event->lost_bytes;
	loss->rise.lost_bytes += event->lost_bytes;
	if (loss->excess_bytes + lost > allowed) {
		loss->excess_bytes += lost - allowed;
		return loss->excess_bytes > alarm_bytes(cc);
	}
	if (calm)
		sdr_cc_loss_learn(cc, loss->rise.bytes, loss->rise.lost_bytes);
	sdr_cc_loss_forget_rise(cc);
	return false;
}

bool sdr_cc_loss_above_floor(const struct sdr_cc *cc, const struct sdr_cc_tally *tally)
{
	return tally->lost_bytes > tolerated(&cc->model.loss, tally->bytes) + cc->packet_bytes;
}
