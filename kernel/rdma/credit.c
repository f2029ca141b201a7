// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Credit: how much the peer may send that this end might have to hold.
 *
 * Reports carry a limit on the total cost of the peer's requests. It leads the cost placed by a
 * window, and all that could be held under it is reserved first, so an honest peer is slowed and
 * never refused. The window is what is held now, and a multiple of what arrives in a round trip.
 * It does not grow while the oldest message lacks a receive, so stalled QPs take little.
 *
 * The limit only rises, but for a recall from a QP that has gone idle. The peer may be sending just
 * then, so the reservation stays until its probe says how far it went.
 */
#include "rdma/internal.h"

/* Enough for one segment, whatever the budgets say. */
#define MIN_WINDOW (SDR_MESSAGE_COST + 1)
/* A first flight: a round trip of 1 Gb/s over 250 ms. */
#define START_WINDOW (32ULL << 20)
/* A peer that has only asked gets this part of a busy QP's share. */
#define HUNGRY_PARTS 6
/* A limit is a round trip old when it takes effect, and a sender may treble its rate in each. */
#define ROUNDS_AHEAD 8
/* Reports are held back for up to this long. */
#define ROUND_SLACK_NS (2 * NSEC_PER_MSEC)
/* Within a message, new credit is reported once it is a sixteenth of the window; or else this much,
 * and what arrives in this time.
 */
#define REPORT_STEP (64 * 1024)
#define REPORT_GAP_NS NSEC_PER_MSEC
#define IDLE_NS NSEC_PER_SEC
#define IDLE_ROUNDS 8

static u64 idle_window(const struct sdr_share *share)
{
	return clamp_t(u64, share->idle_bytes, MIN_WINDOW, START_WINDOW);
}

/* Reserves @window, and no less than what earlier limits may still bring or have brought. */
static void set_window(struct sdr_qp *qp, u64 window)
{
	struct sdr_credit *credit = &qp->credit;
	const u64 owed = credit->promised - min(credit->promised, qp->resp.placed_cost);
	const u64 kept = min(max(owed, qp->resp.held_cost), credit->reserved);

	if (sdr_source_reserve(&qp->source, &credit->reserved, max(window, kept)))
		credit->window = window;
}

static void resize(struct sdr_qp *qp, u64 wanted)
{
	struct sdr_credit *credit = &qp->credit;
	const struct sdr_share share = sdr_source_share(&qp->source, credit->reserved);
	u64 window = max(wanted + wanted / 4, idle_window(&share));

	if (credit->hungry)
		window = max(window, min(share.busy_bytes / HUNGRY_PARTS, START_WINDOW));
	/* With nothing arriving, what is held needs no room to grow in. */
	if (qp->resp.rnr_ns || wanted == qp->resp.held_cost)
		window = min(window, max(credit->window, idle_window(&share)));
	set_window(qp, min(window, share.busy_bytes));
	if (credit->reserved > qp->resp.held_cost + 2 * idle_window(&share)) {
		credit->grown = true;
		sdr_watch_start(qp);
	}
}

void sdr_credit_offer(struct sdr_qp *qp, u64 now_ns)
{
	const u64 arrived = qp->resp.placed_cost + qp->resp.held_cost;
	struct sdr_credit *credit = &qp->credit;
	const bool new_round = now_ns >= credit->round_ns;
	u64 wanted;

	if (qp->resp.msn >= qp->resp.end_msn)
		return;
	if (new_round) {
		credit->last_round_cost = arrived - credit->round_cost;
		credit->round_cost = arrived;
		credit->round_ns = now_ns + sdr_flow_rtt_ns(qp->source.flow) + ROUND_SLACK_NS;
	}
	wanted = qp->resp.held_cost +
		 ROUNDS_AHEAD * max(credit->last_round_cost, arrived - credit->round_cost);
	if (new_round || wanted > credit->window || (credit->hungry && !credit->grown))
		resize(qp, wanted);
	credit->hungry = 0;
	credit->limit = max(credit->limit,
			    qp->resp.placed_cost + max_t(u64, credit->window, MIN_WINDOW));
	credit->promised = max(credit->promised, credit->limit);
}

/* Each report costs the peer an ACK, which would be a tenth of a slow flow's traffic. */
void sdr_credit_placed(struct sdr_qp *qp)
{
	const struct sdr_credit *credit = &qp->credit;
	const u64 gap_cost = div64_u64(credit->last_round_cost * REPORT_GAP_NS,
				       sdr_flow_rtt_ns(qp->source.flow) + ROUND_SLACK_NS);
	const u64 step = min(credit->window / 16, max_t(u64, gap_cost, REPORT_STEP));

	if (qp->resp.placed_cost + credit->window >= credit->limit + step)
		sdr_qp_want_report(qp, SDR_REPORT_LAZY);
}

void sdr_credit_look(struct sdr_qp *qp, u64 now_ns)
{
	struct sdr_credit *credit = &qp->credit;
	struct sdr_share share;

	if (qp->resp.placed_cost + qp->resp.held_cost != credit->look_cost) {
		credit->look_cost = qp->resp.placed_cost + qp->resp.held_cost;
		credit->idle_ns = now_ns + IDLE_NS + IDLE_ROUNDS * sdr_flow_rtt_ns(qp->source.flow);
	}
	if (now_ns < credit->idle_ns || credit->recalling)
		return;
	share = sdr_source_share(&qp->source, credit->reserved);
	set_window(qp, min(credit->window, idle_window(&share)));
	credit->limit = qp->resp.placed_cost + max_t(u64, credit->window, MIN_WINDOW);
	credit->round_cost = credit->look_cost;
	credit->last_round_cost = 0;
	credit->grown = false;
	credit->recalling = true;
	credit->recall_serial = credit->serial + 1;
	sdr_qp_want_report(qp, SDR_REPORT_LAZY);
}

void sdr_credit_probed(struct sdr_qp *qp, const struct sdr_segment *probe)
{
	struct sdr_credit *credit = &qp->credit;

	if (!credit->recalling || sdr_seq_before(probe->key, credit->recall_serial))
		return;
	credit->recalling = false;
	credit->promised = min(credit->promised, max(credit->limit, probe->addr));
	set_window(qp, credit->window);
	if (credit->grown)
		sdr_watch_start(qp);
}

void sdr_credit_close(struct sdr_qp *qp)
{
	struct sdr_credit *credit = &qp->credit;

	sdr_source_reserve(&qp->source, &credit->reserved, 0);
	credit->window = 0;
	credit->grown = false;
	credit->recalling = false;
}
