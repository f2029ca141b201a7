// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <rdma/ib_verbs.h>

static_assert(sizeof(&ib_mark_name_assigned_by_user));
