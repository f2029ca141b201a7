// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Packets in the network. They share the sender's memory, and are copied only to be damaged.
#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "sim/units.h"

namespace sdr::sim {

// Counted bytes, which follow this header in memory.
struct alignas(16) Buffer {
  std::uint32_t refs;
  std::uint32_t capacity;

  // Has one reference.
  static Buffer* create(std::uint32_t capacity);
  static std::int64_t live_count();

  std::uint8_t* data() { return reinterpret_cast<std::uint8_t*>(this + 1); }
  void get() { ++refs; }
  void put() {
    if (--refs == 0) recycle();
  }

 private:
  void recycle();
};

class BufferRef {
 public:
  BufferRef() = default;
  // Takes over a reference.
  explicit BufferRef(Buffer* buffer) : buffer_(buffer) {}
  explicit BufferRef(std::span<const std::uint8_t> bytes);
  BufferRef(const BufferRef& other) : buffer_(other.buffer_) {
    if (buffer_) buffer_->get();
  }
  BufferRef(BufferRef&& other) noexcept : buffer_(std::exchange(other.buffer_, nullptr)) {}
  BufferRef& operator=(BufferRef other) noexcept {
    std::swap(buffer_, other.buffer_);
    return *this;
  }
  ~BufferRef() {
    if (buffer_) buffer_->put();
  }

  Buffer* get() const { return buffer_; }

 private:
  Buffer* buffer_ = nullptr;
};

inline constexpr std::uint32_t kEthernetBytes = 14, kUdpBytes = 8;

// What a switch would read from the DSCP.
enum class Kind : std::uint8_t { trimmable, trimmed, control };

struct Packet {
  BufferRef buffer;
  std::uint32_t length = 0;       // Of the UDP payload.
  std::uint32_t frame_bytes = 0;  // With UDP, IP and Ethernet headers.
  std::uint32_t serial = 0;       // For traffic that has no payload to be known by.
  std::uint16_t source = 0;       // Host numbers.
  std::uint16_t destination = 0;
  std::uint16_t entropy = 0;  // Stands for the source port.
  std::uint8_t tclass = 0;
  Kind kind = Kind::control;
  bool ecn_capable = false;
  bool congestion_mark = false;
  Time sent{};
  Time enqueued{};  // In the queue that it is in.

  std::span<const std::uint8_t> payload() const { return {buffer.get()->data(), length}; }
  // Its enum sdr_packet_type.
  std::uint8_t type() const { return length > 1 ? payload()[1] : 0; }
  bool can_trim() const { return kind == Kind::trimmable; }
  // Cuts the frame to at most this size, and makes it Kind::trimmed if that removed anything.
  void trim(std::uint32_t to_frame_bytes);
  // A private copy of the payload, to change.
  std::span<std::uint8_t> unshare();
};

}  // namespace sdr::sim
