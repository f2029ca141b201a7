// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/crc32.h>

static_assert(CRC32C_OPTIMIZATION);
