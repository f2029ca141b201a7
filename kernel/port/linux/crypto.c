// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The kernel's cryptography, for callers that cannot sleep.
 *
 * Keys appear in softirqs, where no transform can be allocated. So a fixed table of transforms is a
 * cache, and each takes the key that is asked for. The drivers with AES instructions set a key at
 * once. The generic template sleeps, so it leaves that to a work item, and the core asks again.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <crypto/aead.h>
#include <crypto/blake2s.h>
#include <crypto/internal/simd.h>
#include <asm/simd.h>
#include <linux/kmod.h>
#include <linux/local_lock.h>
#include <linux/scatterlist.h>
#include <linux/sched/mm.h>
#include <linux/siphash.h>
#include <linux/vmalloc.h>

#include "lib/quantum.h"
#include "port/linux/crypto.h"
#include "seal/seal.h"

#define SDR_WAYS 8
/* Each direction of a busy lane has up to three keys. */
#define SDR_SETS_PER_CPU 8
#define SDR_MIN_SETS 32
#define SDR_MAX_SETS 512
#define SDR_SETKEY_COST 4000
/* A longest packet in pieces of 2 KiB, each on two pages, and its tag. More are joined first. */
#define SDR_MAX_PIECES 16

struct sdr_cipher {
	struct sdr_cipher_key key;
	struct crypto_aead *tfm;
	atomic_t users;		/* Rises only under the set's lock. */
	bool ready;
	bool awaited;		/* It was keyed for someone who has yet to come back, */
	unsigned long expires;	/* and is kept for them until then. */
	struct work_struct work;
};

struct sdr_cipher_set {
	spinlock_t lock;	/* Keys and their readiness. */
	u32 victim;
	u32 names[SDR_WAYS];	/* Of the keys, so that a search reads one cache line. */
	struct sdr_cipher ways[SDR_WAYS];
} ____cacheline_aligned_in_smp;

/* What one operation needs. It is allocated, since scatterlists take no per-CPU addresses. */
struct sdr_cipher_job {
	struct scatterlist from[SDR_MAX_PIECES];
	struct scatterlist to[SDR_MAX_PIECES];
	u8 nonce[16];
	u8 tag[SDR_TAG_BYTES];
	struct scatterlist tag_piece;
	u8 *joined;
	struct aead_request request;
};

struct sdr_cipher_cpu {
	local_lock_t lock;
	struct sdr_cipher_job *job;
};

static DEFINE_PER_CPU(struct sdr_cipher_cpu, sdr_cipher_cpus) = {
	.lock = INIT_LOCAL_LOCK(lock),
};

static struct sdr_cipher_set *sets __read_mostly;
static u32 nr_sets __read_mostly;
static struct workqueue_struct *setkey_wq;
static bool setkey_sleeps __read_mostly;
/* The driver would otherwise hand the work to a thread, and finish later. */
static bool needs_simd __read_mostly;

void sdr_blake2s(u8 *out, const u8 *key, const void *data, u32 len)
{
	struct blake2s_ctx ctx;

	blake2s_init_key(&ctx, SDR_SECRET_BYTES, key, SDR_SECRET_BYTES);
	blake2s_update(&ctx, data, len);
	blake2s_final(&ctx, out);
}

u64 sdr_siphash(const u64 key[2], const u64 *words, u32 count)
{
	return siphash(words, count * sizeof(*words), (const siphash_key_t *)key);
}

/* The IV is as random as the key, and unlike it may show in which cache lines are touched. */
static struct sdr_cipher_set *set_of(const struct sdr_cipher_key *key, u32 *name)
{
	u32 words[2];

	memcpy(words, key->iv, sizeof(words));
	*name = words[0];
	return &sets[words[1] & (nr_sets - 1)];
}

static bool set_key(struct sdr_cipher *cipher)
{
	return !crypto_aead_setkey(cipher->tfm, cipher->key.aes, sizeof(cipher->key.aes));
}

/* Failure leaves a cipher that is neither ready nor used, and the next to ask tries again. */
static void set_key_later(struct work_struct *work)
{
	struct sdr_cipher *cipher = container_of(work, struct sdr_cipher, work);
	/* Writing pages back may wait for this key. */
	const unsigned int flags = memalloc_noio_save();
	const bool ready = set_key(cipher);
	struct sdr_cipher_set *set;
	u32 name;

	memalloc_noio_restore(flags);
	set = set_of(&cipher->key, &name);
	spin_lock_bh(&set->lock);
	cipher->ready = ready;
	cipher->awaited = ready;
	cipher->expires = jiffies + HZ;
	sdr_cipher_put(cipher);
	spin_unlock_bh(&set->lock);
}

static noinline struct sdr_cipher *replace(struct sdr_cipher_set *set, u32 name,
					   const struct sdr_cipher_key *key)
{
	struct sdr_cipher *cipher;
	u32 tries = 0;

	do {
		if (tries++ == SDR_WAYS)
			return NULL;
		set->victim = (set->victim + 1) % SDR_WAYS;
		cipher = &set->ways[set->victim];
		/* Pairs with the release in sdr_cipher_put(). */
	} while (atomic_read_acquire(&cipher->users) ||
		 (cipher->awaited && time_is_after_jiffies(cipher->expires)));

	set->names[set->victim] = name;
	cipher->key = *key;
	cipher->ready = !setkey_sleeps && set_key(cipher);
	sdr_quantum_use(SDR_SETKEY_COST);
	if (setkey_sleeps) {
		atomic_inc(&cipher->users);
		queue_work(setkey_wq, &cipher->work);
	}
	return cipher;
}

static bool has_key(const struct sdr_cipher *cipher, const struct sdr_cipher_key *key)
{
	u64 ours[2], theirs[2];

	memcpy(ours, cipher->key.aes, sizeof(ours));
	memcpy(theirs, key->aes, sizeof(theirs));
	return !((ours[0] ^ theirs[0]) | (ours[1] ^ theirs[1])) &&
	       (cipher->ready || atomic_read(&cipher->users));
}

struct sdr_cipher *sdr_cipher_get(const struct sdr_cipher_key *key)
{
	struct sdr_cipher_set *set;
	struct sdr_cipher *cipher;
	u32 i, name;

	if (needs_simd && unlikely(!crypto_simd_usable()))
		return NULL;
	set = set_of(key, &name);
	spin_lock(&set->lock);
	for (i = 0; i < SDR_WAYS && (set->names[i] != name || !has_key(&set->ways[i], key)); i++)
		;
	cipher = likely(i < SDR_WAYS) ? &set->ways[i] : replace(set, name, key);
	if (likely(cipher && cipher->ready)) {
		atomic_inc(&cipher->users);
		cipher->awaited = false;
	} else {
		cipher = NULL;
	}
	spin_unlock(&set->lock);
	return cipher;
}

void sdr_cipher_put(struct sdr_cipher *cipher)
{
	/* Pairs with the acquire in replace(). */
	atomic_dec_return_release(&cipher->users);
}

static __always_inline void set_piece(struct scatterlist *piece, struct page *page, const u8 *data,
				      u32 len)
{
	piece->page_link = 0;
	sg_set_page(piece, page, len, offset_in_page(data));
}

/* Control packets are built on stacks, and those are mapped page by page. */
static noinline struct scatterlist *add_mapped(struct scatterlist *piece, const u8 *data, u32 len)
{
	u32 span;

	for (; len; len -= span, data += span) {
		span = min_t(u32, len, PAGE_SIZE - offset_in_page(data));
		set_piece(piece++, vmalloc_to_page(data), data, span);
	}
	return piece;
}

/* Returns the piece after them. */
static __always_inline struct scatterlist *add_bytes(struct scatterlist *piece, const u8 *data,
						     u32 len)
{
	if (unlikely(is_vmalloc_addr(data)))
		return add_mapped(piece, data, len);
	set_piece(piece, virt_to_page(data), data, len);
	return piece + !!len;
}

/* The pieces of a socket buffer are never in vmalloc space. */
static noinline struct scatterlist *add_fragments(struct sdr_cipher_job *job, struct sdr_bytes text,
						  u32 len)
{
	struct scatterlist *piece = job->from;
	struct sdr_bytes at = text;
	u32 left, span;

	for (left = len; left; left -= span, at.data += span) {
		if (piece == &job->from[SDR_MAX_PIECES - 1]) {
			sdr_bytes_gather(job->joined, text, len);
			return add_bytes(job->from, job->joined, len);
		}
		span = sdr_bytes_span(&at, left);
		set_piece(piece++, virt_to_page(at.data), at.data, span);
	}
	return piece;
}

static __always_inline struct sdr_cipher_job *begin_job(struct sdr_cipher *cipher, const u8 *nonce)
{
	struct sdr_cipher_job *job;

	local_lock_nested_bh(&sdr_cipher_cpus.lock);
	job = this_cpu_read(sdr_cipher_cpus.job);
	memcpy(job->nonce, nonce, SDR_NONCE_BYTES);
	aead_request_set_tfm(&job->request, cipher->tfm);
	return job;
}

int sdr_cipher_seal(struct sdr_cipher *cipher, const u8 *nonce, u8 *text, u32 len, bool hide,
		    u8 *tag)
{
	struct sdr_cipher_job *job = begin_job(cipher, nonce);
	int err;

	*add_bytes(job->from, text, len) = job->tag_piece;
	aead_request_set_ad(&job->request, hide ? 0 : len);
	aead_request_set_crypt(&job->request, job->from, job->from, hide ? len : 0, job->nonce);
	err = crypto_aead_encrypt(&job->request);
	memcpy(tag, job->tag, SDR_TAG_BYTES);
	local_unlock_nested_bh(&sdr_cipher_cpus.lock);
	return err;
}

int sdr_cipher_open(struct sdr_cipher *cipher, const u8 *nonce, struct sdr_bytes text, u32 len,
		    u8 *to, const u8 *tag)
{
	struct sdr_cipher_job *job = begin_job(cipher, nonce);
	int err;

	memcpy(job->tag, tag, SDR_TAG_BYTES);
	if (text.frag)
		*add_fragments(job, text, len) = job->tag_piece;
	else
		*add_bytes(job->from, text.data, len) = job->tag_piece;
	if (to)
		*add_bytes(job->to, to, len) = job->tag_piece;
	aead_request_set_ad(&job->request, to ? 0 : len);
	aead_request_set_crypt(&job->request, job->from, to ? job->to : job->from,
			       (to ? len : 0) + SDR_TAG_BYTES, job->nonce);
	err = crypto_aead_decrypt(&job->request);
	local_unlock_nested_bh(&sdr_cipher_cpus.lock);
	return err;
}

const char *sdr_cipher_name(void)
{
	return crypto_aead_driver_name(sets->ways->tfm);
}

/* x86's drivers are marked asynchronous in Linux 6.1 and 6.12, but work inline while they may use
 * the vector registers. Any other with that mark is an engine, which a softirq cannot wait for.
 */
static struct crypto_aead *choose_driver(void)
{
	struct crypto_aead *tfm;
	bool x86;

	/* Or the kernel settles for its generic AES. A softdep would disable our modprobe rule. */
	request_module("crypto-aes");
	tfm = crypto_alloc_aead("gcm(aes)", 0, CRYPTO_ALG_KERN_DRIVER_ONLY);
	if (IS_ERR(tfm))
		return tfm;
	x86 = strstarts(crypto_aead_driver_name(tfm), "generic-gcm-");
	needs_simd = crypto_aead_alg(tfm)->base.cra_flags & CRYPTO_ALG_ASYNC;
	if (needs_simd && !x86) {
		crypto_free_aead(tfm);
		needs_simd = false;
		tfm = crypto_alloc_aead("gcm(aes)", 0, CRYPTO_ALG_ASYNC);
	}
	setkey_sleeps = !x86 && !IS_ERR(tfm) && strcmp(crypto_aead_driver_name(tfm), "gcm-aes-ce");
	return tfm;
}

static int alloc_ciphers(void)
{
	struct crypto_aead *tfm = choose_driver();
	u32 i;

	for (i = 0; i < nr_sets * SDR_WAYS; i++) {
		struct sdr_cipher *cipher = &sets[i / SDR_WAYS].ways[i % SDR_WAYS];

		if (i)
			tfm = crypto_alloc_aead(sdr_cipher_name(), 0, 0);
		if (IS_ERR(tfm)) {
			pr_err("the kernel has no AES-GCM for it: %pe\n", tfm);
			return PTR_ERR(tfm);
		}
		cipher->tfm = tfm;
		INIT_WORK(&cipher->work, set_key_later);
	}
	for (i = 0; i < nr_sets; i++)
		spin_lock_init(&sets[i].lock);
	return 0;
}

static int alloc_jobs(void)
{
	const size_t bytes = sizeof(struct sdr_cipher_job) + crypto_aead_reqsize(sets->ways->tfm);
	int cpu;

	for_each_possible_cpu(cpu) {
		struct sdr_cipher_job *job = kzalloc_node(bytes + SDR_MAX_PACKET, GFP_KERNEL,
							  cpu_to_node(cpu));

		if (!job)
			return -ENOMEM;
		job->joined = (u8 *)job + bytes;
		sg_init_one(&job->tag_piece, job->tag, sizeof(job->tag));
		per_cpu(sdr_cipher_cpus.job, cpu) = job;
	}
	return 0;
}

int sdr_crypto_init(void)
{
	int err = -ENOMEM;

	nr_sets = clamp_t(u32, SDR_SETS_PER_CPU * roundup_pow_of_two(num_online_cpus()),
			  SDR_MIN_SETS, SDR_MAX_SETS);
	sets = kvcalloc(nr_sets, sizeof(*sets), GFP_KERNEL);
	setkey_wq = alloc_workqueue(KBUILD_MODNAME "_keys", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (sets && setkey_wq)
		err = alloc_ciphers() ?: alloc_jobs();
	if (err)
		sdr_crypto_exit();
	return err;
}

void sdr_crypto_exit(void)
{
	int cpu;
	u32 i;

	if (setkey_wq)
		destroy_workqueue(setkey_wq);
	for_each_possible_cpu(cpu)
		kfree_sensitive(per_cpu(sdr_cipher_cpus.job, cpu));
	for (i = 0; sets && i < nr_sets * SDR_WAYS; i++)
		crypto_free_aead(sets[i / SDR_WAYS].ways[i % SDR_WAYS].tfm);
	kvfree_sensitive(sets, nr_sets * sizeof(*sets));
}
