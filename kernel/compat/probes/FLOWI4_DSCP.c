// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/flow.h>

static_assert(sizeof_field(struct flowi4, flowi4_dscp));
