// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <crypto/blake2s.h>

static_assert(sizeof(struct blake2s_ctx));
