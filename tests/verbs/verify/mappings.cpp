// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// READs into regions that reach the same memory by different addresses.
#include <sys/mman.h>

#include "verbs/verify/scenario.h"

namespace verbs::verify {

void aliased_reads(Stage& stage) {
  constexpr std::size_t kLength = 16 * kKiB;
  constexpr std::uint64_t kIova = 0x7000'0000;
  Buffer from(stage.b, 3 * kLength);
  from.randomize(stage.pick(0, 1000));
  const Buffer to(stage.a, kLength, kAllAccess, MAP_SHARED);
  // An old size of 0 makes a second mapping.
  const Memory mirror(kLength);
  check(mremap(to.bytes.data(), 0, kLength, MREMAP_MAYMOVE | MREMAP_FIXED, mirror.bytes.data()) ==
                MAP_FAILED
            ? errno
            : 0,
        "mremap");
  ibv_pd* pd = stage.a.pd.get();
  const auto mapped = own(ibv_reg_mr(pd, mirror.bytes.data(), kLength, kAllAccess), "ibv_reg_mr");
  const auto moved =
      own(ibv_reg_mr_iova(pd, to.bytes.data(), kLength, kIova, kAllAccess), "ibv_reg_mr_iova");
  const ibv_sge ways[] = {to.whole(),
                          {reinterpret_cast<std::uintptr_t>(mapped->addr), kLength, mapped->lkey},
                          {kIova, kLength, moved->lkey}};
  Connection link(stage.a, stage.b);

  for (std::size_t n = 0; n <= stage.messages / 4; ++n) {
    for (std::size_t i = 0; i < 3; ++i)
      link.a.post(Request::read({ways[(n + i) % 3]}, from.remote(i * kLength)));
    for (std::size_t i = 0; i < 3; ++i) require_success(link.a.sent());
    require_equal(to.bytes, from.bytes.last(kLength), "memory that three READs went to");
  }
}

}  // namespace verbs::verify
