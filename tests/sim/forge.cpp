// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/forge.h"

#include <algorithm>

#include "crypto/openssl.h"
#include "sim/sealing.h"
#include "sim/simulator.h"

extern "C" {
#include "transport/header.h"
}

namespace sdr::sim {
namespace {

// A seal of the packet's header or body, and the number that goes with it.
class Seal {
 public:
  Seal(const Forged& packet, bool of_body) {
    const sdr_hdr& header = packet.header;
    sdr_wire_label label = packet.parties;
    if (sdr_type_is_loose(header.type)) {
      number = sdr_loose_stamp(&header);
      label = {.space = SDR_SPACE_LOOSE,
               .sender_id = htobe64(u64{header.flow_id} << 32 | header.group << 8 | header.index),
               .sender = label.sender,
               .receiver = label.receiver};
    } else {
      const bool data = of_body && header.type == SDR_PKT_DATA;
      number = sdr_seq_expand(data ? header.dsn : header.txn,
                              sdr_first_number(be64toh(label.sender_id)));
      label.space = data                                ? SDR_SPACE_DATA
                    : sdr_type_is_numbered(header.type) ? SDR_SPACE_TRANSMISSION
                                                        : SDR_SPACE_CONTROL;
      label.lane = header.lane;
      label.epoch = htobe64(number >> SDR_EPOCH_SHIFT);
      seal.clear_id = packet.clear_id;
    }
    seal.key_id = packet.secret.id;
    if (!seal.key_id) return;
    sdr_keys_derive(&seal.keys, &packet.secret, label);
    seal.cipher = crypto::get(seal.keys.body);
  }
  Seal(const Seal&) = delete;
  ~Seal() { sdr_seal_release(&seal); }

  sdr_seal seal{};
  u64 number = 0;
};

bool find_keys(Forged& packet, const Packet& datagram) {
  Sealing& sealing = Sealing::current();
  const Host& sender = sealing.sim.hosts()[datagram.source];
  if (const auto known = sealing.labels.find(packet.header.flow_id); known != sealing.labels.end())
    packet.parties = known->second;
  packet.parties.sender = sender.addr();
  packet.parties.receiver = sealing.sim.hosts()[datagram.destination].addr();
  const sdr_secret* secret = sdr_keyring_find(&sender.keyring(), packet.header.key_id);
  if (secret) packet.secret = *secret;
  return secret || !packet.header.key_id;
}

}  // namespace

std::optional<Forged> Forged::from(const Packet& datagram, std::size_t offset) {
  const auto bytes = datagram.payload().subspan(offset);
  Forged packet;
  if (bytes.size() < SDR_HDR_BYTES ||
      sdr_header_get(bytes.data(), &packet.header) != SDR_DROP_NONE ||
      bytes.size() < SDR_HDR_BYTES + packet.header.body_len || !find_keys(packet, datagram))
    return {};
  const auto& wire = *reinterpret_cast<const sdr_wire_hdr*>(bytes.data());
  packet.clear_id = wire.tag.clear_id;
  packet.echo = wire.prefix.body_tag;
  if (packet.header.type == SDR_PKT_RESTART) return packet;

  const auto body = bytes.subspan(SDR_HDR_BYTES, packet.header.body_len);
  packet.body.assign(body.begin(), body.end());
  const Seal seal(packet, true);
  sdr_bytes text = sdr_bytes_at(body.data());
  if (sdr_open_body(&seal.seal, seal.number, &packet.header, &wire.prefix.body_tag, &text,
                    packet.body.data()) != SDR_DROP_NONE)
    return {};
  return packet;
}

std::vector<std::uint8_t> Forged::seal() const {
  std::vector<std::uint8_t> bytes(SDR_HDR_BYTES + body.size());
  auto* wire = reinterpret_cast<sdr_wire_hdr*>(bytes.data());
  std::ranges::copy(body, bytes.begin() + SDR_HDR_BYTES);
  sdr_hdr sealed = header;
  sealed.body_len = body.size();
  wire->prefix.body_tag = echo;
  if (header.type != SDR_PKT_RESTART) {
    const Seal seal(*this, true);
    sdr_seal_body(&seal.seal, seal.number, bytes.data(), &sealed);
  }
  sdr_header_put(bytes.data(), &sealed);
  const Seal seal(*this, false);
  sdr_seal_header(&seal.seal, wire);
  return bytes;
}

Forged& Forged::renumber() {
  // Numbers from before the first are in the windows of a young flow. Stamps are far apart.
  const std::uint32_t step = 1 + Sealing::current().forgeries++ % 1000;
  if (sdr_type_is_loose(header.type))
    header.dsn += header.type == SDR_PKT_RESTART ? 0 : step;
  else
    header.txn -= 1000 + step;
  return *this;
}

void inject(Host& to, const Host& from, std::span<const std::uint8_t> datagram) {
  to.receive({.buffer = BufferRef(datagram),
              .length = static_cast<std::uint32_t>(datagram.size()),
              .source = from.number(),
              .destination = to.number()});
}

}  // namespace sdr::sim
