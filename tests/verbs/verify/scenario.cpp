// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "verbs/verify/scenario.h"

#include <algorithm>
#include <stdexcept>

namespace verbs::verify {

Stage::Stage(const Host& host_a, const Host& host_b, std::uint64_t seed, std::size_t message_count,
             bool relaxed_ordering)
    : a(host_a),
      b(host_b),
      messages(message_count),
      relaxed(relaxed_ordering),
      random_(seed),
      pool_(host_a, 4 * kMaxMessage, 0) {
  pool_.randomize(random_());
}

std::size_t Stage::pick(std::size_t least, std::size_t most) {
  return least + random_() % (most - least + 1);
}

std::size_t Stage::pick_length() {
  constexpr std::size_t kLimits[] = {kMaxInline, 4 * kKiB, kMaxMessage};
  return pick(1, kLimits[pick(0, std::size(kLimits) - 1)]);
}

Sges Stage::split(std::size_t length, const std::function<ibv_sge(std::size_t)>& place) {
  Sges sges;
  for (std::size_t left = pick(1, kMaxSges); left > 0; --left) {
    const std::size_t part = left == 1 ? length : pick(0, length);
    sges.push_back(place(part));
    length -= part;
  }
  return sges;
}

Sges Stage::pick_data(std::size_t length) {
  return split(length, [&](std::size_t part) {
    return pool_.sge(pick(0, pool_.bytes.size() - part), part);
  });
}

unsigned Stage::target_access() const {
  return kAllAccess | (relaxed ? unsigned{IBV_ACCESS_RELAXED_ORDERING} : 0);
}

void require(bool holds, std::string_view what) {
  if (!holds) throw std::runtime_error("not true: " + std::string(what));
}

void require_equal(std::span<const std::uint8_t> found, std::span<const std::uint8_t> wanted,
                   std::string_view what) {
  // One look only: bytes that are late must not get a second chance to arrive.
  const Bytes seen(found.begin(), found.end());
  if (std::equal(seen.begin(), seen.end(), wanted.begin(), wanted.end())) return;
  const auto wrong = std::ranges::mismatch(seen, wanted).in1 - seen.begin();
  throw std::runtime_error(std::string(what) + ": byte " + std::to_string(wrong) + " of " +
                           std::to_string(seen.size()) + " is wrong");
}

void require_success(const ibv_wc& wc) {
  if (wc.status == IBV_WC_SUCCESS) return;
  throw std::runtime_error("request " + std::to_string(wc.wr_id) + ": " +
                           ibv_wc_status_str(wc.status));
}

void drive(const std::function<bool()>& done, const std::function<std::size_t()>& step) {
  while (!done()) wait_until("progress", [&] { return step() > 0; });
}

}  // namespace verbs::verify
