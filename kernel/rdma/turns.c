// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Two applications that take turns.
 *
 * A message whose sender waits for its completion is reported at once. But where each message is
 * answered within microseconds, the report can travel with the answer, which halves the packets and
 * wake-ups of the exchange. If the answer then fails to come, the report is late by one ACK delay.
 * Each such miss makes the QP ask for a much longer row of answers before it tries again.
 */
#include "rdma/internal.h"

#define PROMPT_NS (100 * NSEC_PER_USEC)
#define LEAST_ANSWERS 8
#define MAX_DOUBT 4096

static bool expects_answer(const struct sdr_turns *turns)
{
	return turns->answered >= LEAST_ANSWERS + turns->doubt;
}

enum sdr_urgency sdr_turns_asked(struct sdr_turns *turns)
{
	if (turns->asked_ns)
		turns->answered = 0;
	else
		turns->asked_ns = sdr_now_ns();
	return expects_answer(turns) ? SDR_REPORT_LAZY : SDR_REPORT_URGENT;
}

void sdr_turns_pass(struct sdr_turns *turns, bool answer, u64 now_ns)
{
	if (now_ns > turns->asked_ns + PROMPT_NS) {
		if (expects_answer(turns))
			turns->doubt = min(8 * (turns->doubt + LEAST_ANSWERS), MAX_DOUBT);
		turns->answered = 0;
	} else if (answer && !expects_answer(turns)) {
		turns->answered++;
	}
	if (answer)
		turns->asked_ns = 0;
}
