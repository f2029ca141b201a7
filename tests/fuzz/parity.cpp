// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Coded traffic whose groups disagree with themselves: in shape, index, length or content.
#include "fuzz/live_flow.h"

namespace sdr::sim {
namespace {

void edit(LiveFlow& flow, Forged& packet) {
  FuzzedDataProvider& input = flow.input;
  sdr_hdr& header = packet.header;
  if (header.type != SDR_PKT_PARITY && !(header.flags & SDR_HDR_CODED)) return;
  switch (input.ConsumeIntegralInRange(0, 6)) {
    case 0:
      header.index = input.ConsumeIntegral<std::uint8_t>();
      break;
    case 1:
      header.group += input.ConsumeIntegral<std::int16_t>();
      break;
    case 2:  // In parity, this is the code, k and m.
      flow.edit_bytes({reinterpret_cast<std::uint8_t*>(&header.dsn), sizeof(header.dsn)});
      break;
    case 3:
      packet.body.resize(input.ConsumeIntegralInRange<std::size_t>(0, SDR_MAX_PACKET));
      break;
    case 4:  // What becomes the rebuilt packet's numbers, length, key and tag.
      flow.edit_bytes(std::span(packet.body)
                          .first(std::min<std::size_t>(packet.body.size(), SDR_PREFIX_BYTES)));
      break;
    case 5:
      flow.edit_bytes(packet.body);
      break;
    default:
      header.type = header.type == SDR_PKT_PARITY ? SDR_PKT_DATA : SDR_PKT_PARITY;
      header.flags |= SDR_HDR_CODED;
      header.dsn = input.ConsumeIntegralInRange<std::uint32_t>(0, 0x2ffff);
  }
}

}  // namespace
}  // namespace sdr::sim

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  sdr::sim::LiveFlow(data, size, true).run(sdr::sim::edit);
  return 0;
}
