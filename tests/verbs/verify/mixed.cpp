// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Random requests of every kind on one QP, against a model that runs them one after another.
//
// The verbs let a WRITE or an atomic pass an earlier READ, so those get a fence where they overlap
// one. With relaxed ordering, no two WRITEs in flight overlap. All else must follow the model.
#include <arpa/inet.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "verbs/verify/scenario.h"

namespace verbs::verify {
namespace {

constexpr std::size_t kTargetBytes = 4 * kMaxMessage;
constexpr std::size_t kMaxGap = 16;
constexpr std::size_t kSlotBytes = kMaxMessage + (kMaxSges + 1) * kMaxGap;
constexpr std::uint8_t kUntouched = 0xa5;

struct Range {
  std::size_t offset = 0;
  std::size_t length = 0;

  bool overlaps(const Range& other) const {
    return offset < other.offset + other.length && other.offset < offset + length;
  }
};

// Scattered room for incoming bytes, and what it and the gaps in it must hold afterwards.
struct Landing {
  Sges sges;
  std::span<const std::uint8_t> memory;
  Bytes image;
};

struct Outstanding {
  std::uint64_t id;
  bool signalled;
  ibv_wc_opcode opcode;
  Range range;
  Landing landing;
};

struct Delivery {
  std::uint64_t id;
  ibv_wc_opcode opcode;
  std::size_t length;
  bool has_immediate;
  Bytes data;
  Landing landing;
};

class Mixed {
 public:
  explicit Mixed(Stage& stage)
      : stage_(stage),
        target_(stage.b, kTargetBytes, stage.target_access()),
        results_(stage.a, kDepth * kSlotBytes, stage.target_access()),
        inbox_(stage.b, kDepth * kSlotBytes, stage.target_access()),
        link_(stage.a, stage.b),
        model_(kTargetBytes) {}

  void run() {
    drive([&] { return posted_ == stage_.messages && outstanding_.empty() && deliveries_.empty(); },
          [&] { return post_requests() + post_receives() + reap_requests() + reap_receives(); });
    require_equal(target_.bytes, model_, "the target at the end");
  }

 private:
  Landing make_landing(Buffer& buffer, std::size_t number, const Bytes& data) {
    const std::size_t start = number % kDepth * kSlotBytes;
    const auto memory = buffer.bytes.subspan(start, data.size() + (kMaxSges + 1) * kMaxGap);
    std::ranges::fill(memory, kUntouched);
    Landing landing{.memory = memory, .image = Bytes(memory.size(), kUntouched)};
    std::size_t at = 0;
    auto next = data.begin();
    landing.sges = stage_.split(data.size(), [&](std::size_t part) {
      const std::size_t offset = at + stage_.pick(0, kMaxGap);
      std::copy_n(next, part, landing.image.begin() + offset);
      next += part;
      at = offset + part;
      return buffer.sge(start + offset, part);
    });
    return landing;
  }

  bool in_flight(ibv_wc_opcode opcode, const Range& range) const {
    return std::ranges::any_of(outstanding_, [&](const Outstanding& other) {
      return other.opcode == opcode && other.range.overlaps(range);
    });
  }

  Request make_send(Outstanding& entry, std::size_t length) {
    Request request = Request::send(stage_.pick_data(length));
    const bool has_immediate = stage_.one_in(2);
    if (has_immediate) request.immediate(entry.id);
    entry.opcode = IBV_WC_SEND;
    deliveries_.push_back({entry.id, IBV_WC_RECV, length, has_immediate, gather(request.sges)});
    return request;
  }

  Request make_write(Outstanding& entry, const Range& range) {
    Request request = Request::write(stage_.pick_data(range.length), target_.remote(range.offset));
    std::ranges::copy(gather(request.sges), model_.begin() + range.offset);
    if (stage_.one_in(3)) {
      request.immediate(entry.id);
      deliveries_.push_back({entry.id, IBV_WC_RECV_RDMA_WITH_IMM, range.length, true});
    }
    entry.opcode = IBV_WC_RDMA_WRITE;
    entry.range = range;
    return request;
  }

  Request make_read(Outstanding& entry, const Range& range) {
    const auto first = model_.begin() + range.offset;
    entry.opcode = IBV_WC_RDMA_READ;
    entry.range = range;
    entry.landing = make_landing(results_, entry.id, Bytes(first, first + range.length));
    return Request::read(entry.landing.sges, target_.remote(range.offset));
  }

  Request make_atomic(Outstanding& entry) {
    std::uint64_t word;
    entry.range = {stage_.pick(0, kTargetBytes / sizeof(word) - 1) * sizeof(word), sizeof(word)};
    std::uint8_t* place = &model_[entry.range.offset];
    std::memcpy(&word, place, sizeof(word));
    const std::size_t slot = entry.id % kDepth * kSlotBytes;
    entry.landing = {.memory = results_.bytes.subspan(slot, sizeof(word)),
                     .image = Bytes(place, place + sizeof(word))};

    const ibv_sge result = results_.sge(slot, sizeof(word));
    const Remote remote = target_.remote(entry.range.offset);
    const std::uint64_t operand = stage_.pick(1, SIZE_MAX);
    const bool adds = stage_.one_in(2);
    const std::uint64_t compare = stage_.one_in(2) ? word : ~word;
    if (adds || compare == word) word = adds ? word + operand : operand;
    std::memcpy(place, &word, sizeof(word));
    entry.opcode = adds ? IBV_WC_FETCH_ADD : IBV_WC_COMP_SWAP;
    return adds ? Request::fetch_add(result, remote, operand)
                : Request::compare_swap(result, remote, compare, operand);
  }

  Request make_request(Outstanding& entry) {
    const std::size_t length = stage_.one_in(30) ? 0 : stage_.pick_length();
    const Range range{stage_.pick(0, kTargetBytes - length), length};
    const std::size_t kind = stage_.pick(0, 9);
    if (kind == 0) return make_atomic(entry);
    if (kind <= 2) return make_read(entry, range);
    Request request = kind <= 5 || (stage_.relaxed && in_flight(IBV_WC_RDMA_WRITE, range))
                          ? make_send(entry, length)
                          : make_write(entry, range);
    return length <= kMaxInline && stage_.one_in(2) ? request.with(IBV_SEND_INLINE) : request;
  }

  std::size_t post_requests() {
    const std::size_t before = posted_;
    while (posted_ < stage_.messages && outstanding_.size() < kDepth) {
      Outstanding entry{.id = posted_++};
      entry.signalled =
          posted_ % (kDepth / 2) == 0 || posted_ == stage_.messages || stage_.one_in(3);
      Request request = make_request(entry).id(entry.id);
      if (!entry.signalled) request.unsignalled();
      if (entry.opcode != IBV_WC_RDMA_READ && in_flight(IBV_WC_RDMA_READ, entry.range)) {
        request.with(IBV_SEND_FENCE);
      }
      link_.a.post(request);
      outstanding_.push_back(std::move(entry));
    }
    return posted_ - before;
  }

  // Every so often receives are held back for longer than a round trip, so that messages wait.
  std::size_t post_receives() {
    const auto now = std::chrono::steady_clock::now();
    const std::size_t before = receives_;
    while (now >= resume_ && receives_ - delivered_ < std::min(deliveries_.size(), kDepth)) {
      Delivery& delivery = deliveries_[receives_ - delivered_];
      if (delivery.opcode == IBV_WC_RECV) {
        delivery.landing = make_landing(inbox_, receives_, delivery.data);
      }
      link_.b.post_receive(delivery.landing.sges, delivery.id);
      if (++receives_ % 50 == 0) resume_ = now + std::chrono::milliseconds(50);
    }
    return receives_ - before;
  }

  std::size_t reap_requests() {
    const auto wc = try_completion(link_.a.get()->send_cq);
    if (!wc) return 0;
    require_success(*wc);
    for (bool reached = false; !reached; outstanding_.pop_front()) {
      require(!outstanding_.empty(), "each completion has a request");
      const Outstanding& entry = outstanding_.front();
      reached = entry.signalled;
      require(!reached || (entry.id == wc->wr_id && entry.opcode == wc->opcode),
              "signalled requests complete in order");
      require_equal(entry.landing.memory, entry.landing.image,
                    "the result of request " + std::to_string(entry.id));
    }
    return 1;
  }

  std::size_t reap_receives() {
    const auto wc = try_completion(link_.b.get()->recv_cq);
    if (!wc) return 0;
    require_success(*wc);
    require(delivered_ < receives_, "each completion has a receive");
    const Delivery& delivery = deliveries_.front();
    require(wc->wr_id == delivery.id && wc->opcode == delivery.opcode, "receives are in order");
    require(wc->byte_len == delivery.length, "a receive has its message's length");
    require(bool(wc->wc_flags & IBV_WC_WITH_IMM) == delivery.has_immediate &&
                (!delivery.has_immediate || ntohl(wc->imm_data) == delivery.id),
            "a receive has its message's immediate data");
    require_equal(delivery.landing.memory, delivery.landing.image,
                  "SEND " + std::to_string(delivery.id));
    deliveries_.pop_front();
    ++delivered_;
    return 1;
  }

  Stage& stage_;
  Buffer target_;
  Buffer results_;
  Buffer inbox_;
  Connection link_;
  Bytes model_;
  std::deque<Outstanding> outstanding_;
  std::deque<Delivery> deliveries_;
  std::size_t posted_ = 0;
  std::size_t receives_ = 0;
  std::size_t delivered_ = 0;
  std::chrono::steady_clock::time_point resume_;
};

}  // namespace

void mixed_requests(Stage& stage) { Mixed(stage).run(); }

}  // namespace verbs::verify
