// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Any packet of a live flow, changed in any field.
#include "fuzz/live_flow.h"

namespace sdr::sim {
namespace {

// Of a segment, or the start of an ACK or a hello.
constexpr std::size_t kFieldBytes = 64;

void edit_header(LiveFlow& flow, sdr_hdr& header) {
  flow.edit_bytes({reinterpret_cast<std::uint8_t*>(&header), sizeof(header)});
}

void edit(LiveFlow& flow, Forged& packet) {
  FuzzedDataProvider& input = flow.input;
  std::vector<std::uint8_t>& body = packet.body;
  switch (input.ConsumeIntegralInRange(0, 7)) {
    case 0:
    case 1:
      flow.edit_bytes(std::span(body).first(std::min(body.size(), kFieldBytes)));
      break;
    case 2:
      flow.edit_bytes(body);
      break;
    case 3:
      edit_header(flow, packet.header);
      break;
    case 4:  // As a new packet, it passes the duplicate filter.
      packet.header.dsn += input.ConsumeIntegral<std::uint16_t>();
      break;
    case 5:
      body.resize(input.ConsumeIntegralInRange<std::size_t>(0, SDR_MAX_PACKET));
      break;
    case 6: {  // Cut short, or with anything behind it.
      std::vector<std::uint8_t> datagram = packet.seal();
      datagram.resize(input.ConsumeIntegralInRange<std::size_t>(0, datagram.size()));
      const std::string tail = input.ConsumeRandomLengthString(200);
      datagram.insert(datagram.end(), tail.begin(), tail.end());
      flow.send(std::move(datagram));
      break;
    }
    default: {
      const std::string bytes = input.ConsumeRandomLengthString(400);
      packet.header.type = input.ConsumeIntegralInRange<int>(SDR_PKT_DATA, SDR_PKT_RESTART);
      body.assign(bytes.begin(), bytes.end());
    }
  }
}

}  // namespace
}  // namespace sdr::sim

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  sdr::sim::LiveFlow(data, size, false).run(sdr::sim::edit);
  return 0;
}
