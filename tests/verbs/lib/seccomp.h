// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Catching the provider's system calls.
#pragma once

#include <linux/seccomp.h>

#include <cstdint>

namespace verbs {

// Gives this thread's system calls a SECCOMP_RET_* action, but for those that it needs to end.
// For SECCOMP_RET_USER_NOTIF, returns the descriptor that tells of them.
int filter_system_calls(std::uint32_t action);

}  // namespace verbs
