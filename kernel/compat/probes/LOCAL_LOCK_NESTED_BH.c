// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/spinlock.h>
#include <linux/local_lock.h>

#ifndef local_lock_nested_bh
#error "It is a macro where it exists."
#endif
