// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The odds of a group, in fixed point.
 *
 * Loss is a two-state chain (Gilbert's): whether a packet is lost depends on whether the one before
 * it was. Independent loss is the case in which it does not. The distribution of a group's losses
 * is built up packet by packet. Unlike the terms of the binomial sum, its entries never need more
 * range than a probability has, and one walk answers for every amount of parity.
 */
#include "ec/odds.h"
#include "lib/quantum.h"

/* A walk truncates some 15,000 products by 2^-62 each, which is far below a part per billion. */
#define ONE_SHIFT 62
#define ONE BIT_ULL(ONE_SHIFT)
/* A count of losses is not followed until it is this likely: in all, under 0.001 ppb. */
#define NEGLIGIBLE (ONE >> 48)
#define PPM 1000000u

/**
 * struct walk - the losses among the packets so far
 * @enter: chance of a loss after a delivery
 * @stay: chance of a loss after a loss; at least @enter
 * @top: the highest count of losses that is followed
 * @cap: the most that @top may become
 * @all: chance of each count of losses
 * @next: chance of that count, and of losing the next packet too
 */
struct walk {
	u64 enter, stay;
	u32 top, cap;
	u64 all[SDR_EC_MAX_M + 1];
	u64 next[SDR_EC_MAX_M + 1];
};

static u64 mul(u64 a, u64 b)
{
	return mul_u64_u64_shr(a, b, ONE_SHIFT);
}

static u64 power(u64 base, u32 exponent)
{
	u64 result = ONE;

	for (; exponent; exponent >>= 1, base = mul(base, base))
		if (exponent & 1)
			result = mul(result, base);
	return result;
}

static u64 from_ppm(u32 ppm)
{
	return mul_u64_u64_div_u64(ONE, min(ppm, PPM), PPM);
}

static u32 failure_ppb(u64 survival)
{
	return (mul(ONE - survival, 2ULL * SDR_PPB) + 1) / 2;
}

static void walk_init(struct walk *walk, u32 loss_ppm, u32 burst_x16, u32 cap)
{
	const u64 loss = from_ppm(loss_ppm);
	const u64 stay = burst_x16 > 16 ? ONE - 16 * div_u64(ONE, burst_x16) : 0;

	/* Independent losses come in runs too; bursts no longer than those are no bursts. */
	walk->enter = loss;
	walk->stay = loss;
	if (stay > loss) {
		/* As many bursts begin as end, which keeps the mean at the loss rate. */
		walk->enter = mul_u64_u64_div_u64(ONE - stay, loss_ppm, PPM - loss_ppm);
		walk->stay = stay;
	}
	walk->top = 0;
	walk->cap = cap;
	walk->all[0] = ONE;
	walk->next[0] = loss;
}

static void walk_step(struct walk *walk)
{
	const u64 enter = walk->enter, stay = walk->stay;
	u64 lost = 0; /* chance of this count with the new packet lost */
	u32 i, top = walk->top;

	if (top < walk->cap && walk->next[top] >= NEGLIGIBLE) {
		walk->top = ++top;
		walk->all[top] = 0;
		walk->next[top] = 0;
	}
	for (i = 0; i <= top; i++) {
		const u64 leaving = walk->next[i], delivered = walk->all[i] - leaving;

		walk->all[i] = delivered + lost;
		walk->next[i] = mul(delivered, enter) + mul(lost, stay);
		lost = leaving;
	}
	sdr_quantum_use(20 * top + 40);
}

/* The chance of at most @m losses so far. */
static u64 walk_at_most(const struct walk *walk, u32 m)
{
	u64 sum = 0;
	u32 i;

	for (i = 0; i <= min(m, walk->top); i++)
		sum += walk->all[i];
	return sum;
}

static u64 mds_survival(u32 k, u32 m, u32 loss_ppm)
{
	struct walk walk;
	u32 i;

	walk_init(&walk, loss_ppm, 0, m);
	for (i = 0; i < k + m; i++)
		walk_step(&walk);
	return walk_at_most(&walk, m);
}

/* A class of d data packets and its parity survives one loss: q^(d+1) + (d+1) p q^d. */
static u64 class_survival(u32 d, u64 loss)
{
	const u64 intact = power(ONE - loss, d);

	return intact + d * mul(intact, loss);
}

static u64 xor_survival(u32 k, u32 m, u64 loss)
{
	return mul(power(class_survival(k / m + 1, loss), k % m),
		   power(class_survival(k / m, loss), m - k % m));
}

u32 sdr_odds_group_fails_ppb(enum sdr_code code, u32 k, u32 m, u32 loss_ppm)
{
	k = min_t(u32, k, SDR_EC_MAX_K);
	m = min_t(u32, m, SDR_EC_MAX_M);
	if (code == SDR_CODE_NONE || !m)
		return failure_ppb(power(ONE - from_ppm(loss_ppm), k));
	if (code == SDR_CODE_XOR)
		return failure_ppb(xor_survival(k, m, from_ppm(loss_ppm)));
	return failure_ppb(mds_survival(k, m, loss_ppm));
}

u32 sdr_odds_mds_parity(u32 k, u32 loss_ppm, u32 burst_x16, u32 fail_ppb)
{
	struct walk walk;
	u32 i, m;

	walk_init(&walk, loss_ppm, burst_x16, SDR_EC_MAX_M);
	for (i = 0; i < min_t(u32, k, SDR_EC_MAX_K); i++)
		walk_step(&walk);
	for (m = 0; m <= SDR_EC_MAX_M; m++) {
		if (failure_ppb(walk_at_most(&walk, m)) <= fail_ppb)
			break;
		walk_step(&walk);
	}
	return m;
}

void sdr_odds_mds_limits(u32 most_k, u32 loss_ppm, u32 burst_x16, u32 *fail_ppb)
{
	struct walk walk;
	u32 i;

	walk_init(&walk, loss_ppm, burst_x16, SDR_EC_MAX_M);
	for (i = 1; i <= most_k + SDR_EC_MAX_M; i++) {
		walk_step(&walk);
		if (i > SDR_EC_MAX_M)
			fail_ppb[i - SDR_EC_MAX_M - 1] =
				failure_ppb(walk_at_most(&walk, SDR_EC_MAX_M));
	}
}
