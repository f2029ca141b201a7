// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ways in which applications learn that a WRITE has arrived. The reader watches every slot,
// trusts one as soon as its signal shows, and then clears it. A slot must still be clear when it
// is next used, or a late copy of a packet was placed again.
#include <algorithm>
#include <array>
#include <atomic>

#include "verbs/verify/scenario.h"

namespace verbs::verify {
namespace {

enum class Signal { kFlag, kAtomic, kImmediate, kLastByte };

class Mailbox {
 public:
  // Receives are always there in time, so no RNR retry is allowed.
  Mailbox(Stage& stage, Signal signal)
      : stage_(stage),
        signal_(signal),
        data_(stage.b, kDepth * kMaxMessage, stage.target_access()),
        flags_(stage.b, kDepth * sizeof(std::uint64_t)),
        scratch_(stage.a, sizeof(std::uint64_t)),
        link_(stage.a, stage.b, {.rnr_retry = 0}) {}

  void run() {
    drive([&] { return read_ == stage_.messages && completed_ == stage_.messages; },
          [&] { return write() + read() + reap(); });
    require_equal(data_.bytes, Bytes(data_.bytes.size()), "the cleared slots");
    for (std::size_t slot = 0; slot < kDepth; ++slot) require(flag(slot) == 0, "flags stay clear");
  }

 private:
  std::span<std::uint8_t> memory(std::size_t slot, std::size_t length) const {
    return data_.bytes.subspan(slot * kMaxMessage, length);
  }

  std::atomic_ref<std::uint64_t> flag(std::size_t slot) const {
    return std::atomic_ref(reinterpret_cast<std::uint64_t*>(flags_.bytes.data())[slot]);
  }

  Request make_signal(std::size_t slot) {
    static constexpr std::uint8_t kOne = 1;
    const Remote remote = flags_.remote(slot * sizeof(std::uint64_t));
    if (signal_ == Signal::kAtomic) return Request::fetch_add(scratch_.whole(), remote, 1);
    if (signal_ == Signal::kFlag) {
      return Request::write({{reinterpret_cast<std::uintptr_t>(&kOne), 1}}, remote)
          .with(IBV_SEND_INLINE);
    }
    link_.b.post_receive({}, slot);
    return Request::write({}, {}).immediate(slot);
  }

  std::size_t write() {
    const std::size_t slot = written_ % kDepth;
    if (written_ == stage_.messages || written_ - completed_ == kDepth || !wanted_[slot].empty()) {
      return 0;
    }
    require_equal(memory(slot, kMaxMessage), clear_, "a cleared slot");
    require(flag(slot) == 0, "a cleared flag stays clear");
    Sges data;
    do {
      data = stage_.pick_data(stage_.pick_length());
      wanted_[slot] = gather(data);
    } while (wanted_[slot].back() == 0);

    Request request = Request::write(data, data_.remote(slot * kMaxMessage));
    if (signal_ != Signal::kLastByte) {
      link_.a.post(request.unsignalled());
      request = make_signal(slot);
    }
    link_.a.post(request.id(written_++));
    return 1;
  }

  void consume(std::size_t slot) {
    require(!wanted_[slot].empty(), "a signal has a message");
    const auto message = memory(slot, wanted_[slot].size());
    require_equal(message, wanted_[slot], "a slot whose signal shows");
    std::ranges::fill(message, 0);
    flag(slot) = 0;
    wanted_[slot].clear();
    ++read_;
  }

  bool shows(std::size_t slot) const {
    if (signal_ != Signal::kLastByte) return flag(slot) != 0;
    return !wanted_[slot].empty() &&
           std::atomic_ref(memory(slot, wanted_[slot].size()).back()) != 0;
  }

  std::size_t read() {
    const std::size_t before = read_;
    for (std::size_t slot = 0; slot < kDepth; ++slot) {
      if (shows(slot)) consume(slot);
    }
    while (const auto wc = try_completion(link_.b.get()->recv_cq)) {
      require_success(*wc);
      consume(wc->wr_id);
    }
    return read_ - before;
  }

  std::size_t reap() {
    const auto wc = try_completion(link_.a.get()->send_cq);
    if (!wc) return 0;
    require_success(*wc);
    require(wc->wr_id == completed_++, "requests complete in order");
    return 1;
  }

  Stage& stage_;
  const Signal signal_;
  Buffer data_;
  Buffer flags_;  // Never relaxed.
  Buffer scratch_;
  Connection link_;
  const Bytes clear_ = Bytes(kMaxMessage);
  std::array<Bytes, kDepth> wanted_;
  std::size_t written_ = 0;
  std::size_t read_ = 0;
  std::size_t completed_ = 0;
};

}  // namespace

void data_then_flag(Stage& stage) { Mailbox(stage, Signal::kFlag).run(); }
void data_then_atomic(Stage& stage) { Mailbox(stage, Signal::kAtomic).run(); }
void data_then_immediate(Stage& stage) { Mailbox(stage, Signal::kImmediate).run(); }
void last_byte(Stage& stage) { Mailbox(stage, Signal::kLastByte).run(); }

}  // namespace verbs::verify
