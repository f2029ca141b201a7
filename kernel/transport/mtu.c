// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Routes and ICMP give the MTU. A hop that drops long packets in silence shows when, round after
 * round, every packet longer than some common MTU is lost and shorter ones arrive. The flow then
 * steps down to that MTU, and tries the route's own again much later.
 */
#include "transport/mtu.h"
#include "transport/source.h"

/* Rounds without one long packet. Sparse traffic at 5% loss gives that once in 64 million. */
#define STRIKES 6
#define HOLE_NS (600 * NSEC_PER_SEC)

/* IPv6 MTUs of 4096, 1500, 1400 and 1280, and the last inside a tunnel. */
static const u16 steps[SDR_MTU_STEPS] = { 4048, 1452, 1352, 1232, SDR_MIN_PACKET };

void sdr_mtu_init(struct sdr_mtu *mtu, u32 local_bytes, u32 peer_bytes)
{
	*mtu = (struct sdr_mtu){ .route_bytes = local_bytes, .peer_bytes = peer_bytes };
	sdr_mtu_update(mtu, 0);
}

bool sdr_mtu_update(struct sdr_mtu *mtu, u64 now_ns)
{
	const u32 headers = SDR_HDR_BYTES + SDR_UNIT_HDR_BYTES, was = mtu->packet_bytes;
	u32 limit;

	if (now_ns >= mtu->hole_until_ns)
		mtu->hole_bytes = SDR_MAX_PACKET;
	limit = min(mtu->route_bytes, min(mtu->peer_bytes, mtu->hole_bytes));
	limit = max_t(u32, limit, SDR_MIN_PACKET / 2);
	if (limit == mtu->limit_bytes)
		return false;

	mtu->limit_bytes = limit;
	/* Parity is longer than the data it covers, by the prefix. */
	limit = max_t(u32, limit, SDR_MIN_PACKET) - SDR_PREFIX_BYTES;
	mtu->packet_bytes = headers + round_down(limit - headers, SDR_CUT_BYTES);
	return mtu->packet_bytes != was;
}

bool sdr_mtu_lost(struct sdr_mtu *mtu, u32 len, u64 sent_ns, u64 now_ns)
{
	bool shrinks = false;
	u32 i;

	/* A longer one went as fragments. */
	len = min(len, min(mtu->limit_bytes, mtu->hole_bytes));
	for (i = 0; i < SDR_MTU_STEPS; i++) {
		if (len <= steps[i] || (!shrinks && sent_ns < mtu->strike_ns[i]))
			continue;
		mtu->struck = true;
		mtu->strike_ns[i] = now_ns;
		if (shrinks) {
			/* Once there is a hole, less proof is needed that it is smaller yet. */
			mtu->strikes[i] = min_t(u8, mtu->strikes[i], STRIKES / 2);
		} else if (++mtu->strikes[i] == STRIKES) {
			mtu->strikes[i] = STRIKES / 2;
			mtu->hole_bytes = steps[i];
			mtu->hole_until_ns = now_ns + HOLE_NS;
			shrinks = true;
		}
	}
	return shrinks;
}

void sdr_mtu_clear_strikes(struct sdr_mtu *mtu, u32 len)
{
	u32 i;

	mtu->struck = false;
	for (i = 0; i < SDR_MTU_STEPS; i++) {
		if (len > steps[i])
			mtu->strikes[i] = 0;
		mtu->struck |= mtu->strikes[i];
	}
}
