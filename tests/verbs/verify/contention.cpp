// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Requests that compete for the same memory, with one another or with the application.
#include <algorithm>
#include <atomic>
#include <deque>
#include <thread>

#include "verbs/verify/scenario.h"

namespace verbs::verify {
namespace {

// Posts what `make` returns, kDepth at a time with only the last signalled, and calls `inspect`
// as soon as that one completes.
void in_rounds(Stage& stage, Qp& qp, const std::function<Request(std::size_t)>& make,
               const std::function<void()>& inspect) {
  for (std::size_t done = 0; done < stage.messages; done += kDepth) {
    for (std::size_t i = 0; i + 1 < kDepth; ++i) qp.post(make(i).unsignalled());
    qp.post(make(kDepth - 1));
    require_success(qp.sent());
    inspect();
  }
}

}  // namespace

// Relaxed ordering would allow any outcome, so the target never asks for it.
void overlapping_writes(Stage& stage) {
  Buffer target(stage.b, 2 * kMaxMessage);
  Bytes model(target.bytes.size());
  Connection link(stage.a, stage.b);
  const auto make = [&](std::size_t) {
    const std::size_t length = stage.pick_length();
    const std::size_t offset = stage.pick(0, model.size() - length);
    const Sges data = stage.pick_data(length);
    std::ranges::copy(gather(data), model.begin() + offset);
    return Request::write(data, target.remote(offset));
  };
  in_rounds(stage, link.a, make, [&] { require_equal(target.bytes, model, "overlapping WRITEs"); });
}

void overlapping_reads(Stage& stage) {
  Buffer source(stage.b, 4 * kMaxMessage, stage.target_access());
  source.randomize(stage.pick(1, SIZE_MAX));
  Buffer target(stage.a, 2 * kMaxMessage);
  Bytes model(target.bytes.size());
  Connection link(stage.a, stage.b);
  const auto make = [&](std::size_t) {
    const std::size_t length = stage.pick_length();
    const std::size_t from = stage.pick(0, source.bytes.size() - length);
    const std::size_t to = stage.pick(0, model.size() - length);
    std::ranges::copy(source.bytes.subspan(from, length), model.begin() + to);
    return Request::read({target.sge(to, length)}, source.remote(from));
  };
  in_rounds(stage, link.a, make, [&] { require_equal(target.bytes, model, "overlapping READs"); });
}

// Every other message comes from memory whose bytes keep being inverted. Each of those bytes must
// arrive as one of its two values, and the steady messages, which share its parity, unchanged.
void changing_memory(Stage& stage) {
  Buffer restless(stage.a, kMaxMessage);
  restless.randomize(stage.pick(1, SIZE_MAX));
  const Bytes original = restless.copy();
  Buffer target(stage.b, kDepth * kMaxMessage, stage.target_access());
  Connection link(stage.a, stage.b);
  const std::jthread scribbler([&](const std::stop_token& stop) {
    auto* words = reinterpret_cast<volatile std::uint64_t*>(restless.bytes.data());
    while (!stop.stop_requested()) {
      for (std::size_t i = 0; i < kMaxMessage / sizeof(*words); ++i) words[i] = ~words[i];
      std::this_thread::yield();
    }
  });

  std::vector<Bytes> wanted(kDepth);
  const auto make = [&](std::size_t slot) {
    const std::size_t length = stage.pick_length();
    const Sges data = slot % 2 ? Sges{restless.sge(0, length)} : stage.pick_data(length);
    wanted[slot] = slot % 2 ? Bytes(original.begin(), original.begin() + length) : gather(data);
    std::ranges::fill(target.bytes.subspan(slot * kMaxMessage, length), 0);
    return Request::write(data, target.remote(slot * kMaxMessage));
  };
  in_rounds(stage, link.a, make, [&] {
    for (std::size_t slot = 0; slot < kDepth; ++slot) {
      Bytes found = target.copy(slot * kMaxMessage, wanted[slot].size());
      for (std::size_t i = 0; slot % 2 && i < found.size(); ++i) {
        if ((found[i] ^ wanted[slot][i]) == 0xff) found[i] = wanted[slot][i];
      }
      require_equal(found, wanted[slot], slot % 2 ? "a changing message" : "a steady message");
    }
  });
}

// Several QPs add 1 to one word. Between them they must see each value exactly once.
void shared_counter(Stage& stage) {
  constexpr std::size_t kQps = 4;
  constexpr std::size_t kWord = sizeof(std::uint64_t);
  Buffer counter(stage.b, kWord, stage.target_access());
  Buffer results(stage.a, stage.messages * kWord);
  std::deque<Connection> links;
  for (std::size_t i = 0; i < kQps; ++i) links.emplace_back(stage.a, stage.b);

  std::vector<bool> seen(stage.messages);
  const auto reap = [&](std::size_t number) {
    require_success(links[number % kQps].a.sent());
    const std::uint64_t value = results.word(number * kWord);
    require(value < seen.size() && !seen[value], "each value is fetched once");
    seen[value] = true;
  };
  std::size_t reaped = 0;
  for (std::size_t number = 0; number < stage.messages; ++number) {
    if (number - reaped == kQps * kDepth) reap(reaped++);
    links[number % kQps].a.post(
        Request::fetch_add(results.sge(number * kWord, kWord), counter.remote(), 1));
  }
  while (reaped < stage.messages) reap(reaped++);
  require(counter.word(0) == stage.messages, "each addition ran once");
}

}  // namespace verbs::verify
