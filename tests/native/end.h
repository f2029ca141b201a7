// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One end of a flow, driven by real threads. Its packets go to its peer's queues, in memory.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "native/stream.h"

namespace sdr::native {

struct End;

// Counted packet memory.
struct Chunk {
  explicit Chunk(std::size_t size) : bytes(std::make_unique_for_overwrite<u8[]>(size)) {}

  std::atomic<u32> refs = 1;
  std::unique_ptr<u8[]> bytes;
};

// What one lane has been sent, as a NIC's receive queue has it.
class alignas(64) Inbox {
 public:
  using Burst = std::vector<sdr_frame>;

  void push(Burst burst);
  // Empty if there is none.
  Burst pop();
  std::size_t packets() const { return packets_; }

 private:
  std::mutex lock_;
  std::deque<Burst> bursts_;
  std::atomic<std::size_t> packets_ = 0;
};

// What makes a thread a CPU of the core. Each that runs at one time has its own number.
class Cpu {
 public:
  static constexpr std::size_t kMost = 4;
  static constexpr std::size_t kCounterStride = 128;

  explicit Cpu(std::size_t number);
  Cpu(const Cpu&) = delete;
  ~Cpu();

  sdr_rx* rx() const { return rx_; }

 private:
  sdr_rx* rx_;
};

struct End {
  static constexpr u32 kMaxPacket = 1472;

  End(End& other, u8 address);
  End(const End&) = delete;
  // Its streams must have been closed, and no thread may be left.
  void close();

  // Does one piece of a lane's work. False if there was none.
  bool serve(const Cpu& cpu, u32 lane);
  u64 counter(sdr_counter which) const;

  sdr_host host{};
  End& peer;
  sdr_addr addr{};
  sdr_config config{};
  sdr_keyring keyring{};
  sdr_totals totals{};
  sdr_account account{};
  std::deque<Queues> qps;            // By number.
  std::size_t inbox_packets = 1500;  // A lane waits while its peer has so many to take.
  std::atomic<u32> loss_permille = 0;

  std::array<Inbox, SDR_MAX_LANES> inboxes;
  std::array<std::atomic<sdr_link*>, SDR_MAX_LANES> links{};
  alignas(64) std::array<u64, Cpu::kMost * Cpu::kCounterStride> counters{};
};

// Two ends, and streams from the first to the second.
struct Pair {
  Pair();
  Pair(const Pair&) = delete;
  ~Pair();

  void add_stream(const StreamOptions& options);
  // Ends the stream at whatever point it has reached, and begins it anew.
  void restart(std::size_t stream);
  void set_lanes(u32 count);

  End a{b, 1};
  End b{a, 2};
};

// Ends the program.
[[noreturn]] void fail(const char* what);

}  // namespace sdr::native

struct alignas(64) sdr_link {
  sdr::native::End& end;
  sdr_lane* lane;
  u32 index;
  std::atomic<bool> deferred = false;
  std::atomic<bool> awaits_room = false;
  std::atomic<u64> deadline_ns = SDR_NEVER;
  sdr_buf spare{};  // What is left of the chunk that packets are cut from.
  u32 spare_bytes = 0;
};
