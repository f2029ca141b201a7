// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A process that rewrites its send and receive rings between any two steps of the driver.
#include <fuzzer/FuzzedDataProvider.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <vector>

extern "C" {
#include "verbs/slot.h"
}

namespace {

void require(bool rule) {
  if (!rule) std::abort();
}

// Each buffer has its exact size, so ASan sees a step outside.
class Queue {
 public:
  explicit Queue(FuzzedDataProvider& input) : input_(input), sends_(input.ConsumeBool()) {
    const u32 entries = input.ConsumeIntegralInRange(0, 8);
    const u32 sges = input.ConsumeIntegralInRange(0, SDR_MAX_SGE);
    const u32 inline_bytes = input.ConsumeIntegralInRange(0, SDR_ABI_MAX_INLINE);
    mapping_.resize(sends_ ? sdr_slot_plan_sends(&reader_, &ring_, entries, sges, inline_bytes)
                           : sdr_ring_plan_receives(&ring_, entries, sges));
    ring_.header = reinterpret_cast<sdr_ring_header*>(mapping_.data());
    copy_.resize(ring_.slot_bytes);
    reader_.copy = reinterpret_cast<sdr_send_wqe*>(copy_.data());
    // Opcodes 10 to 13 do not exist.
    reader_.opcodes = input.ConsumeIntegral<u32>() & 0x1c3ff;
  }

  void step() {
    const u32 count = sdr_ring_count(&ring_), head = ring_.head;
    const bool closed = ring_.closed;
    switch (input_.ConsumeIntegralInRange(0, 7)) {
      case 0:
        ring_.header->tail += input_.ConsumeIntegral<std::int8_t>();
        return;
      case 1:
        return scribble(mapping_);
      case 2:
        return scribble({static_cast<u8*>(sdr_ring_slot(&ring_, head)), ring_.slot_bytes});
      case 3:
        if (count > 0) sdr_ring_consume(&ring_);
        break;
      case 4:
        sdr_ring_discard(&ring_);
        break;
      case 5:
        if (input_.ConsumeIntegral<u8>() == 0) sdr_ring_close(&ring_);
        break;
      default:
        read(input_.ConsumeIntegralInRange(0, 8));
        // An entry that the driver has seen cannot be taken back.
        require(sdr_ring_count(&ring_) >= count && ring_.head == head);
    }
    require(sdr_ring_count(&ring_) <= (closed ? count : sdr_ring_slots(&ring_)));
  }

 private:
  void scribble(std::span<u8> bytes) {
    bytes = bytes.subspan(input_.ConsumeIntegralInRange<std::size_t>(0, bytes.size()));
    input_.ConsumeData(bytes.data(), std::min<std::size_t>(bytes.size(), 8));
  }

  bool is_private(const void* start, std::size_t bytes) const {
    const auto* first = static_cast<const u8*>(start);
    return first >= copy_.data() && first + bytes <= copy_.data() + copy_.size();
  }

  void check_list(const sdr_sgl& sgl) const {
    require(sgl.count <= ring_.max_sge && sgl.length <= SDR_MAX_MESSAGE);
    if (sgl.count == 0) return;
    require(is_private(sgl.sge, sgl.count * sizeof(sdr_sge)));
    std::uint64_t sum = 0;
    for (const sdr_sge& sge : std::span(sgl.sge, sgl.count)) sum += sge.length;
    require(sum == sgl.length);
  }

  void check_request(const sdr_wqe& wqe) const {
    require(wqe.tag <= SDR_WQE_REG_MR);
    if (wqe.status != SDR_OK) return;
    require(reader_.opcodes >> wqe.tag & 1);
    require(wqe.op >= SDR_OP_SEND && wqe.op <= SDR_OP_LOCAL_INV);
    check_list(wqe.sgl);
    if (wqe.inline_data)
      require(wqe.op <= SDR_OP_WRITE && is_private(wqe.inline_data, wqe.sgl.length));
    if (wqe.op >= SDR_OP_CMP_SWAP && wqe.op <= SDR_OP_ATOMIC_WRITE) require(wqe.sgl.length == 8);
  }

  void read(u32 ahead) {
    if (!sdr_ring_has_or_park(&ring_, ahead)) return;
    require(ahead < sdr_ring_slots(&ring_));
    if (sends_) {
      sdr_slot_read_send(&reader_, &ring_, ring_.head + ahead);
      check_request(reader_.wqe);
    } else {
      sdr_rqe rqe{};
      sdr_slot_read_receive(&rqe, reinterpret_cast<sdr_recv_wqe*>(copy_.data()), &ring_,
                            ring_.head + ahead);
      check_list(rqe.sgl);
    }
  }

  FuzzedDataProvider& input_;
  bool sends_;
  sdr_ring ring_{};
  sdr_send_reader reader_{};
  std::vector<u8> mapping_;
  std::vector<u8> copy_;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  FuzzedDataProvider input(data, size);
  Queue queue(input);
  while (input.remaining_bytes() > 0) queue.step();
  return 0;
}
