// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The provider's parts, as the device and one another see them.
#pragma once

#include "library.h"

namespace sdr {

// The libibverbs that the provider is registered with.
const abi::Library& library() noexcept;

bool is_our_device(const ibv_device* device) noexcept;

// Whether `pd` is a parent domain with a thread domain, whose queues need no locks.
bool is_single_threaded(const ibv_pd* pd) noexcept;

// Takes what has not been polled of a QP that is reset or gone out of its CQs, as hardware
// providers do.
void remove_completions(const ibv_qp& qp) noexcept;

void add_domain_ops(abi::ContextOps& ops) noexcept;
void add_memory_ops(abi::ContextOps& ops) noexcept;
void add_cq_ops(abi::ContextOps& ops) noexcept;
void add_qp_ops(abi::ContextOps& ops) noexcept;
void add_send_ops(abi::ContextOps& ops) noexcept;
void add_receive_ops(abi::ContextOps& ops) noexcept;

}  // namespace sdr
