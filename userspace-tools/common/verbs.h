// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Owners of libibverbs objects.
#pragma once

#include <infiniband/verbs.h>

#include <memory>
#include <span>

#include "common/error.h"

namespace sdr {

template <typename T>
using Owned = std::unique_ptr<T, int (*)(T*)>;

// Takes what a verb returned, and throws if that is null.
template <typename T>
Owned<T> own(T* object, int (*destroy)(T*), const std::string& action) {
  if (!object) throw system_error(action);
  return {object, destroy};
}

// The devices for which libibverbs has a provider.
class VerbsDevices {
 public:
  VerbsDevices() : list_(ibv_get_device_list(&count_), ibv_free_device_list) {}

  std::span<ibv_device*> all() const { return {list_.get(), list_ ? std::size_t(count_) : 0}; }

 private:
  int count_ = 0;
  std::unique_ptr<ibv_device*, void (*)(ibv_device**)> list_;
};

}  // namespace sdr
