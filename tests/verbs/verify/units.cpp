// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A reader that polls the last word of each aligned unit of 128 bytes, as NCCL's LL128 does.
#include <algorithm>

#include "verbs/verify/scenario.h"

namespace verbs::verify {

void aligned_units(Stage& stage) {
  constexpr std::size_t kUnit = 128, kLength = 32 * kKiB;
  constexpr std::size_t kOffsets[] = {0, 4, 8, 64, 1, 127};
  const Buffer from(stage.a, kLength);
  const Buffer to(stage.b, kLength + kUnit, stage.target_access());
  std::ranges::fill(from.bytes, 0xff);
  Connection link(stage.a, stage.b);

  for (std::size_t n = 0; n <= stage.messages / 4; ++n) {
    std::ranges::fill(to.bytes, 0);
    link.a.post(Request::write({from.whole()}, to.remote(kOffsets[n % std::size(kOffsets)])));
    std::optional<ibv_wc> wc;
    wait_until("a WRITE", [&] {
      for (std::size_t unit = kUnit; unit < kLength; unit += kUnit) {
        const std::uint64_t flag = to.word(unit + kUnit - sizeof(flag));
        if (flag) require(~flag == 0 && ~to.word(unit) == 0, "a unit whose flag shows is whole");
      }
      return (wc = try_completion(link.a.get()->send_cq)).has_value();
    });
    require_success(*wc);
  }
}

}  // namespace verbs::verify
