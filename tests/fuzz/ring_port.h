// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// What kernel/verbs/ring.h needs beyond the core's port. There is one thread.
#pragma once

#define smp_mb()
#ifdef __cplusplus
#define WRITE_ONCE(place, value) ((place) = (value))
#define smp_load_acquire(pointer) (*(pointer))
#define smp_store_release(pointer, value) (*(pointer) = (value))
#endif
