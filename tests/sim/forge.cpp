// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/forge.h"

#include <algorithm>

namespace sdr::sim {

std::optional<Forged> Forged::from(std::span<const std::uint8_t> datagram) {
  Forged packet;
  if (sdr_wire_get_header(datagram.data(), datagram.size(), &packet.header) != SDR_DROP_NONE ||
      datagram.size() < SDR_HDR_BYTES + packet.header.body_len)
    return {};
  const auto body = datagram.subspan(SDR_HDR_BYTES, packet.header.body_len);
  packet.body.assign(body.begin(), body.end());
  return packet;
}

std::vector<std::uint8_t> Forged::seal() const {
  std::vector<std::uint8_t> bytes(SDR_HDR_BYTES + body.size());
  std::ranges::copy(body, bytes.begin() + SDR_HDR_BYTES);
  sdr_hdr sealed = header;
  sealed.body_len = body.size();
  sdr_wire_seal(bytes.data(), &sealed);
  return bytes;
}

void inject(Host& to, const Host& from, std::span<const std::uint8_t> datagram) {
  to.receive({.buffer = BufferRef(datagram),
              .length = static_cast<std::uint32_t>(datagram.size()),
              .source = from.number(),
              .destination = to.number()});
}

}  // namespace sdr::sim
