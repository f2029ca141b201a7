/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel's integer types and arithmetic helpers, for the portable core in user space. */
#ifndef SDR_TYPES_H
#define SDR_TYPES_H

#include <endian.h>
#include <errno.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;
typedef int64_t s64;

#define U8_MAX UINT8_MAX
#define U16_MAX UINT16_MAX
#define U32_MAX UINT32_MAX
#define U64_MAX UINT64_MAX
#define NSEC_PER_USEC 1000ULL
#define NSEC_PER_MSEC 1000000ULL
#define NSEC_PER_SEC 1000000000ULL

#define BIT(n) (1UL << (n))
#define BIT_ULL(n) (1ULL << (n))
#define __packed __attribute__((__packed__))
#define __aligned(n) __attribute__((__aligned__(n)))
#define __uninitialized

#define cpu_to_be16 htobe16
#define cpu_to_be32 htobe32
#define cpu_to_be64 htobe64
#define cpu_to_le64 htole64
#define le64_to_cpu le64toh
#define be16_to_cpu be16toh
#define be32_to_cpu be32toh
#define be64_to_cpu be64toh

static inline u64 div64_u64(u64 n, u64 d)
{
	return n / d;
}

static inline u64 mul_u64_u64_div_u64(u64 a, u64 b, u64 d)
{
	return (u64)((unsigned __int128)a * b / d);
}

/* These names would collide with the C++ library; portable headers do without them. */
#ifndef __cplusplus
#include <assert.h>

#undef __always_inline
#define __always_inline inline __attribute__((__always_inline__))
#define noinline __attribute__((__noinline__))
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, v) __atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define WARN_ON_ONCE(bad) ((bad) ? (__builtin_trap(), true) : false)

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define DIV_ROUND_UP(n, d) (((n) + (d) - 1) / (d))
#define round_down(x, to) ((x) & ~(typeof(x))((to) - 1))
#define round_up(x, to) round_down((x) + (to) - 1, to)
#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))

#define SDR_PASTE_(a, b) a##b
#define SDR_PASTE(a, b) SDR_PASTE_(a, b)
#define SDR_PICK_(least, type, a, b, x, y) ({ type x = (a), y = (b); (x < y) == (least) ? x : y; })
#define SDR_PICK(least, type, a, b) \
	SDR_PICK_(least, type, a, b, SDR_PASTE(x_, __COUNTER__), SDR_PASTE(y_, __COUNTER__))
#define min_t(type, a, b) SDR_PICK(true, type, a, b)
#define max_t(type, a, b) SDR_PICK(false, type, a, b)
#define min(a, b) min_t(typeof((a) + (b)), a, b)
#define max(a, b) max_t(typeof((a) + (b)), a, b)
#define clamp(v, lo, hi) min(max(v, lo), hi)
#define clamp_t(type, v, lo, hi) min_t(type, max_t(type, v, lo), hi)

static inline u64 div_u64(u64 n, u32 d)
{
	return n / d;
}

static inline u64 mul_u64_u64_shr(u64 a, u64 b, unsigned int shift)
{
	return (u64)((unsigned __int128)a * b >> shift);
}

static inline unsigned int __ffs64(u64 x)
{
	return __builtin_ctzll(x);
}

static inline unsigned int hweight32(u32 x)
{
	return __builtin_popcount(x);
}

static inline unsigned int hweight64(u64 x)
{
	return __builtin_popcountll(x);
}

#define int_sqrt int_sqrt64
static inline u32 int_sqrt64(u64 x)
{
	return (u32)__builtin_sqrt((double)x);
}

static inline int fls64(u64 x)
{
	return x ? 64 - __builtin_clzll(x) : 0;
}

static inline u64 roundup_pow_of_two(u64 x)
{
	return 1ULL << fls64(x - 1);
}
#endif /* !__cplusplus */

#endif
