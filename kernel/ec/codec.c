// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The two codes, expressed as sums of shards, and the choice of who computes those.
 *
 * The MDS code gives each shard a point of the field: i to data shard i, and SDR_EC_MAX_K + j to
 * parity shard j. The factor between two shards is the inverse of the sum of their points.
 *
 * Decoding e losses from e parity shards takes the inverse of an e x e Cauchy matrix, which has a
 * closed form. Let f(z) be the product of (z + y) over the lost points y, divided by the product of
 * (z + x) over the points x of the parity in use, leaving out any term that is zero. Then
 *
 *	lost shard y = sum over the k sources z of  shard z * f(z) / (f(y) * (z + y))
 *
 * So the factors cost O(e * k) look-ups, with no elimination, and the data is read once.
 */
#include "ec/codec.h"
#include "ec/gf.h"

static_assert(SDR_EC_MAX_K + SDR_EC_MAX_M <= 256, "every shard needs its own point");

/* Fastest first. */
static const struct sdr_gf_ops *const implementations[] = {
#ifdef SDR_SIMD_X86
	&sdr_gf_gfni512, &sdr_gf_gfni256, &sdr_gf_avx512, &sdr_gf_avx2, &sdr_gf_ssse3,
#endif
#ifdef SDR_SIMD_NEON
	&sdr_gf_neon,
#endif
	&sdr_gf_scalar,
};

static const struct sdr_gf_ops *selected;
static u16 cauchy[SDR_EC_MAX_K][SDR_EC_MAX_M];

static const struct sdr_gf_ops *nth_usable(u32 nth)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(implementations); i++)
		if (implementations[i]->usable() && !nth--)
			return implementations[i];
	return NULL;
}

static u16 inverse_factor(u8 a)
{
	return sdr_gf.power[SDR_GF_ORDER - sdr_gf.log[a]];
}

void sdr_codec_init(void)
{
	u32 i, j;

	if (selected)
		return;
	sdr_gf_init();
	for (i = 0; i < SDR_EC_MAX_K; i++)
		for (j = 0; j < SDR_EC_MAX_M; j++)
			cauchy[i][j] = inverse_factor((SDR_EC_MAX_K + j) ^ i);
	selected = nth_usable(0);
}

const char *sdr_codec_name(void)
{
	return READ_ONCE(selected)->name;
}

const char *sdr_codec_available(u32 nth)
{
	const struct sdr_gf_ops *ops = nth_usable(nth);

	return ops ? ops->name : NULL;
}

int sdr_codec_select(const char *name)
{
	const struct sdr_gf_ops *ops;
	u32 nth;

	for (nth = 0; (ops = nth_usable(nth)); nth++) {
		if (!strcmp(ops->name, name)) {
			WRITE_ONCE(selected, ops);
			return 0;
		}
	}
	return -ENOENT;
}

/* One claim of the vector registers: @sum itself, or its @classes. */
struct job {
	const struct sdr_gf_ops *ops;
	struct sdr_gf_sum sum;
	bool classes;
};

static void job_compute(const void *arg)
{
	const struct job *job = arg;

	if (job->classes)
		sdr_gf_compute_classes(job->ops, &job->sum);
	else
		sdr_gf_compute(job->ops, &job->sum);
}

static void job_run(struct job *job)
{
	job->ops = READ_ONCE(selected);
	if (job->ops != &sdr_gf_scalar && sdr_simd_try(job_compute, job))
		return;
	job->ops = &sdr_gf_scalar;
	job_compute(job);
}

void sdr_codec_encode(enum sdr_code code, const struct sdr_shard *data, u32 k, u8 *const *parity,
		      u32 m, u32 len)
{
	struct job job = {
		.sum = {
			.src = data, .n = k, .stride = 1, .out = parity, .rows = m, .fresh = true,
			.factor = code == SDR_CODE_MDS ? cauchy : NULL,
		},
		.classes = code == SDR_CODE_XOR,
	};
	u32 j;

	if (WARN_ON_ONCE(k > SDR_EC_MAX_K || m > SDR_EC_MAX_M))
		return;
	/* A sum replaces its output only as far as its first source reaches. */
	for (j = 0; j < m; j++) {
		const u32 leader = code == SDR_CODE_XOR ? j : 0;
		const u32 replaced = code != SDR_CODE_NONE && leader < k ? data[leader].len : 0;

		if (replaced < len)
			memset(parity[j] + replaced, 0, len - replaced);
	}
	if (code != SDR_CODE_NONE && k && m)
		job_run(&job);
}

static struct sdr_shard clipped(struct sdr_shard shard, u32 len)
{
	shard.len = min(shard.len, len);
	return shard;
}

/* Lists the rest of a lost shard's class, parity first. Returns 0 if any of that is lost too. */
static u32 xor_sources(const struct sdr_shard *data, u32 k, u8 *const *parity, u32 m, u32 len,
		       u32 lost, struct sdr_shard *source)
{
	u32 i = lost % m, n = 0;

	if (!parity[i])
		return 0;
	source[n++] = (struct sdr_shard){ parity[i], len };
	for (; i < k; i += m) {
		if (i == lost)
			continue;
		if (!data[i].data)
			return 0;
		source[n++] = clipped(data[i], len);
	}
	return n;
}

static u32 xor_decode(const struct sdr_shard *data, u32 k, u8 *const *parity, u32 m, u32 len,
		      u8 *const *out, u8 *rebuilt, struct sdr_codec_scratch *scratch)
{
	struct job job = {
		.sum = { .src = scratch->source, .stride = 1, .rows = 1, .fresh = true },
	};
	u32 i, count = 0;

	for (i = 0; i < k; i++) {
		if (data[i].data)
			continue;
		job.sum.n = xor_sources(data, k, parity, m, len, i, scratch->source);
		if (!job.sum.n)
			continue;
		job.sum.out = out + count;
		job_run(&job);
		rebuilt[count++] = i;
	}
	return count;
}

/* The logarithm of f(z), from the comment at the top. */
static u32 log_f(u8 z, const u8 *lost, const u8 *used, u32 e)
{
	u32 i, log = e * SDR_GF_ORDER;

	for (i = 0; i < e; i++)
		log += sdr_gf.log[z ^ lost[i]] - sdr_gf.log[z ^ used[i]];
	return log % SDR_GF_ORDER;
}

/* The first @e of the @k points in @scratch are those of the parity in use. */
static void mds_factors(struct sdr_codec_scratch *scratch, u32 k, const u8 *lost, u32 e)
{
	u16 log_divisor[SDR_EC_MAX_M];
	u32 i, row;

	for (row = 0; row < e; row++)
		log_divisor[row] = log_f(lost[row], lost, scratch->point, e);
	for (i = 0; i < k; i++) {
		const u8 z = scratch->point[i];
		const u32 log = 2 * SDR_GF_ORDER + log_f(z, lost, scratch->point, e);

		for (row = 0; row < e; row++)
			scratch->factor[i][row] =
				sdr_gf.power[log - log_divisor[row] - sdr_gf.log[z ^ lost[row]]];
	}
}

static u32 mds_decode(const struct sdr_shard *data, u32 k, u8 *const *parity, u32 m, u32 len,
		      u8 *const *out, u8 *rebuilt, struct sdr_codec_scratch *scratch)
{
	struct job job = {
		.sum = { .src = scratch->source, .n = k, .stride = 1, .out = out, .fresh = true },
	};
	u32 i, e = 0, n = 0;
	u8 lost[SDR_EC_MAX_M];

	for (i = 0; i < k; i++) {
		if (data[i].data)
			continue;
		if (e == m)
			return 0;
		lost[e++] = i;
	}
	for (i = 0; i < m && n < e; i++) {
		if (!parity[i])
			continue;
		scratch->source[n] = (struct sdr_shard){ parity[i], len };
		scratch->point[n++] = SDR_EC_MAX_K + i;
	}
	if (!e || n < e)
		return 0;
	for (i = 0; i < k; i++) {
		if (!data[i].data)
			continue;
		scratch->source[n] = clipped(data[i], len);
		scratch->point[n++] = i;
	}
	mds_factors(scratch, k, lost, e);
	job.sum.factor = scratch->factor;
	job.sum.rows = e;
	job_run(&job);
	memcpy(rebuilt, lost, e);
	return e;
}

u32 sdr_codec_decode(enum sdr_code code, const struct sdr_shard *data, u32 k, u8 *const *parity,
		     u32 m, u32 len, u8 *const *out, u8 *rebuilt,
		     struct sdr_codec_scratch *scratch)
{
	if (k > SDR_EC_MAX_K || !m || m > SDR_EC_MAX_M)
		return 0;
	if (code == SDR_CODE_XOR)
		return xor_decode(data, k, parity, m, len, out, rebuilt, scratch);
	if (code == SDR_CODE_MDS)
		return mds_decode(data, k, parity, m, len, out, rebuilt, scratch);
	return 0;
}
