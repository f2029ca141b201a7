// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Private symbols are looked up by name here, so that sdr-rdma starts on any libibverbs.
#include "library.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace sdr::abi {
namespace {

// Several times the size of any release's table, context, or private part of a context.
using Words = std::array<const void*, 512>;

template <typename Function>
bool look_up(Function*& function, const char* name) noexcept {
  function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
  if (!function) dlerror();  // The program must not find our failure there.
  return function != nullptr;
}

// verbs_set_ops() only copies a table: all of it to the context's private part, and some of it to
// the public part. Here each entry is its own address, and each word of the context points to the
// private part, so that the library finds that wherever it looks.
bool reads_table_as(const Library& library, const Layout& layout) noexcept {
  Words table, context, private_part{};
  for (auto& entry : table) entry = &entry;
  context.fill(&private_part);
  auto* whole = reinterpret_cast<Context*>(&context);
  library.set_table(whole, table.data());

  const auto was_copied = [&](std::size_t public_offset, std::size_t table_offset) {
    const std::size_t ops =
        layout.context_bytes() - sizeof(ibv_context) + offsetof(ibv_context, ops);
    return context[(ops + public_offset) / sizeof(void*)] == &table[layout.index_of(table_offset)];
  };
  return std::ranges::max(private_part) == &table[layout.operations() - 1] &&
         was_copied(offsetof(ibv_context_ops, alloc_mw), offsetof(ContextOps, alloc_mw)) &&
         was_copied(offsetof(ibv_context_ops, dealloc_mw), offsetof(ContextOps, dealloc_mw)) &&
         was_copied(offsetof(ibv_context_ops, post_send), offsetof(ContextOps, post_send)) &&
         was_copied(offsetof(ibv_context_ops, req_notify_cq), offsetof(ContextOps, req_notify_cq));
}

// The library shows where it keeps a QP's comp_mask by whether it finds a mark there.
int find_mask_slot() noexcept {
  for (int slot = 0; slot < std::ssize(Qp::Tail{}.slots); ++slot) {
    struct {
      Qp qp;
      Words beyond;
    } marked{};
    marked.qp.tail.slots[slot].comp_mask = Qp::kExtended;
    if (ibv_qp_to_qp_ex(&marked.qp.qp)) return slot;
  }
  return -1;
}

}  // namespace

int unknown_release_in(const char* path) noexcept {
  constexpr char kSoname[] = "libibverbs.so.1.";
  const char* name = basename(path);
  if (std::strncmp(name, kSoname, std::strlen(kSoname)) != 0) return 0;
  const char* dot = std::strchr(name + std::strlen(kSoname), '.');
  const int release = dot ? std::strtol(dot + 1, nullptr, 10) : 0;
  return release < kOldestRelease || release > kNewestRelease ? release : 0;
}

Library Library::running() noexcept {
  Library library{.path = "libibverbs"};
  Dl_info file;
  if (!look_up(library.set_table, "verbs_set_ops")) return library;
  if (dladdr(reinterpret_cast<void*>(library.set_table), &file) &&
      realpath(file.dli_fname, library.path) && unknown_release_in(library.path)) {
    return library;
  }
  library.mask_slot = find_mask_slot();
  if (library.mask_slot < 0) return library;

  for (const Layout& layout : kLayouts) {
    char name[32];
    std::snprintf(name, sizeof(name), "verbs_register_driver_%d", layout.private_abi);
    library.layout = layout;
    if (look_up(library.register_driver, name) && reads_table_as(library, layout)) return library;
  }
  library.register_driver = nullptr;
  return library;
}

void Library::set_ops(Context* context, const ContextOps& ops) const noexcept {
  Words table{};
  for (std::size_t offset = 0; offset < sizeof(ops); offset += sizeof(void*)) {
    std::memcpy(&table[layout.index_of(offset)], reinterpret_cast<const std::byte*>(&ops) + offset,
                sizeof(void*));
  }
  set_table(context, table.data());
}

}  // namespace sdr::abi
