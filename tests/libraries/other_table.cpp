// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Preloaded, this makes libibverbs like a vendor's build that has put one more operation in its
// table, at index $SDR_ADDED_OP, and has changed neither its version nor its private ABI's number.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <string>

extern "C" void verbs_set_ops(void* context, const void* const* table) {
  const int added = std::stoi(std::getenv("SDR_ADDED_OP"));
  std::array<const void*, 128> real;
  std::copy_n(table, added, real.begin());
  std::copy_n(table + added + 1, real.size() - added, real.begin() + added);
  reinterpret_cast<decltype(&verbs_set_ops)>(dlsym(RTLD_NEXT, __func__))(context, real.data());
}
