/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* memcpy() for payloads. */
#ifndef SDR_COPY_H
#define SDR_COPY_H

#include <linux/string.h>

#if defined(CONFIG_X86_64) && !defined(CONFIG_KASAN) && !defined(CONFIG_KMSAN)
#include <asm/cpufeature.h>

/* Below this, a string instruction's start-up costs more than it saves. */
#define SDR_STRING_COPY_BYTES 512

/* memcpy() uses a string instruction only where even short ones are fast, and else a plain loop. */
static __always_inline void sdr_copy(void *to, const void *from, size_t len)
{
	if (len >= SDR_STRING_COPY_BYTES && !cpu_feature_enabled(X86_FEATURE_FSRM)) {
		size_t words = len / 8;

		asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(words) : : "memory");
		len %= 8;
		if (!len)
			return;
	}
	memcpy(to, from, len);
}
#else
#define sdr_copy memcpy
#endif

#endif
