// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The two codes, expressed as sums of shards, and the choice of who computes those.
 *
 * The MDS code gives each shard a point of the field: i to data shard i, and SDR_EC_MAX_K + j to
 * parity shard j. The factor between two shards is the inverse of the sum of their points. Data
 * shard i is first scaled by s(i) = i + SDR_EC_MAX_K, which makes parity 0 a plain sum. That saves
 * a row of products, and all of them where it rebuilds a single loss.
 *
 * Decoding e losses from e parity shards takes the inverse of an e x e Cauchy matrix, which has a
 * closed form. Let f(z) be the product of (z + y) over the lost points y, divided by the product of
 * (z + x) over the points x of the parity in use, leaving out any term that is zero. Then
 *
 *	lost shard y = sum over the k sources z of  shard z * s(z) * f(z) / (s(y) * f(y) * (z + y))
 *
 * with s(z) = 1 for parity. So the factors cost O(e * k) look-ups, with no elimination, and the
 * data is read once.
 */
#include "ec/codec.h"
#include "ec/gf.h"
#include "lib/quantum.h"

static_assert(SDR_EC_MAX_K + SDR_EC_MAX_M <= 256, "every shard needs its own point");

#define SLICE_INSTRUCTIONS 80000
#define SLICE_ROWS 8
/* The most instructions for one vector of one source, in one output. */
#define MULTIPLY_COST 10
#define ADD_COST 3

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

/* The logarithm of s(z), from the comment at the top. */
static u32 log_s(u8 z)
{
	return z < SDR_EC_MAX_K ? sdr_gf.log[z ^ SDR_EC_MAX_K] : 0;
}

void sdr_codec_init(void)
{
	u32 i, j;

	if (selected)
		return;
	sdr_gf_init();
	for (i = 0; i < SDR_EC_MAX_K; i++)
		for (j = 0; j < SDR_EC_MAX_M; j++)
			cauchy[i][j] = sdr_gf.power[SDR_GF_ORDER + log_s(i) -
						    sdr_gf.log[(SDR_EC_MAX_K + j) ^ i]];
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

/* One claim of the vector registers. */
struct job {
	const struct sdr_gf_ops *ops;
	struct sdr_codec_task *task;
};

static void compute(const struct sdr_gf_ops *ops, const struct sdr_codec_task *task, u32 rows,
		    u32 to)
{
	struct sdr_gf_sum sum = {
		.src = task->src, .n = task->n, .stride = 1, .fresh = true,
		.out = task->out + task->next_row, .rows = rows,
		.factor = task->factor ? (const void *)(task->factor[0] + task->next_row) : NULL,
	};

	/* Where a product is one instruction, it costs less than a second pass does. */
	if ((const void *)task->factor == cauchy && !task->next_row &&
	    (!ops->cheap_products || rows == 1)) {
		struct sdr_gf_sum plain = sum;

		plain.factor = NULL;
		plain.rows = 1;
		sdr_gf_compute(ops, &plain, task->next_byte, to);
		sum.factor = (const void *)(cauchy[0] + 1);
		sum.out++;
		sum.rows--;
	}
	if (sum.rows)
		sdr_gf_compute(ops, &sum, task->next_byte, to);
}

static void compute_slice(const void *arg)
{
	const struct job *job = arg;
	const struct sdr_gf_ops *ops = job->ops;
	struct sdr_codec_task *task = job->task;
	const u32 most_rows = task->factor ? min_t(u32, task->rows, SLICE_ROWS) : task->rows;
	const u32 cost = task->n * (task->factor ? most_rows * MULTIPLY_COST : ADD_COST);
	const u32 vectors = round_down(SLICE_INSTRUCTIONS / cost, 4);
	const u32 to = min(task->next_byte + vectors * ops->width, task->len);
	const u32 rows = min(most_rows, task->rows - task->next_row);

	compute(ops, task, rows, to);
	sdr_quantum_use(cost * ((to - task->next_byte) / ops->width + 1));
	task->next_row += rows;
	if (task->next_row == task->rows) {
		task->next_row = 0;
		task->next_byte = to;
	}
}

static void run(struct sdr_codec_task *task)
{
	struct job job = { READ_ONCE(selected), task };

	if (job.ops != &sdr_gf_scalar && sdr_simd_try(compute_slice, &job))
		return;
	job.ops = &sdr_gf_scalar;
	compute_slice(&job);
}

bool sdr_codec_continue(struct sdr_codec_task *task)
{
	while (task->next_byte < task->len && sdr_quantum_has_room())
		run(task);
	return task->next_byte == task->len;
}

void sdr_codec_begin_encode(struct sdr_codec_task *task, enum sdr_code code,
			    const struct sdr_shard *data, u32 k, u8 *const *parity, u32 m, u32 len)
{
	u32 j;

	*task = (struct sdr_codec_task){
		.src = data, .n = k, .out = parity, .rows = m,
		.factor = code == SDR_CODE_MDS ? cauchy : NULL,
	};
	if (WARN_ON_ONCE(k > SDR_EC_MAX_K || m > SDR_EC_MAX_M))
		return;
	if (code != SDR_CODE_NONE && k && m)
		task->len = len;

	/* A sum replaces its output only as far as its first source reaches. */
	for (j = 0; j < m; j++) {
		const u32 leader = code == SDR_CODE_XOR ? j : 0;
		const u32 replaced = code != SDR_CODE_NONE && leader < k ? data[leader].len : 0;

		if (replaced < len)
			memset(parity[j] + replaced, 0, len - replaced);
	}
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

/* Sets the task's sources for the first shard that can be rebuilt, and returns it; or @k. */
static u32 xor_plan(struct sdr_codec_task *task, const struct sdr_shard *data, u32 k,
		    u8 *const *parity, u32 m, struct sdr_codec_scratch *scratch)
{
	u32 i;

	for (i = 0; i < k; i++) {
		if (data[i].data)
			continue;
		task->n = xor_sources(data, k, parity, m, task->len, i, scratch->source);
		if (task->n)
			break;
	}
	return i;
}

/* The logarithm of s(z) * f(z). */
static u32 log_f(u8 z, const u8 *lost, const u8 *used, u32 e)
{
	u32 i, log = e * SDR_GF_ORDER + log_s(z);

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

static u32 mds_plan(struct sdr_codec_task *task, const struct sdr_shard *data, u32 k,
		    u8 *const *parity, u32 m, u8 *rebuilt, struct sdr_codec_scratch *scratch)
{
	const u32 len = task->len;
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
	if (e > 1 || !parity[0]) {
		mds_factors(scratch, k, lost, e);
		sdr_quantum_use(k * (30 * e + 50));
		task->factor = scratch->factor;
	}
	task->n = k;
	task->rows = e;
	memcpy(rebuilt, lost, e);
	return e;
}

u32 sdr_codec_begin_decode(struct sdr_codec_task *task, enum sdr_code code,
			   const struct sdr_shard *data, u32 k, u8 *const *parity, u32 m, u32 len,
			   u8 *const *out, u8 *rebuilt, struct sdr_codec_scratch *scratch)
{
	u32 lost;

	*task = (struct sdr_codec_task){
		.src = scratch->source, .out = out, .rows = 1, .len = len,
	};
	if (k > SDR_EC_MAX_K || !m || m > SDR_EC_MAX_M)
		return 0;
	if (code == SDR_CODE_MDS)
		return mds_plan(task, data, k, parity, m, rebuilt, scratch);

	lost = code == SDR_CODE_XOR ? xor_plan(task, data, k, parity, m, scratch) : k;
	if (lost < k)
		*rebuilt = lost;
	return lost < k;
}
