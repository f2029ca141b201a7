// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Applications. Each starts when it is made, takes over its QPs' callbacks until it is destroyed,
// and treats an error completion as a violation. Their regions are hollow.
#pragma once

#include "sim/simulator.h"

namespace sdr::sim {

class Samples {
 public:
  void add(Time sample) { samples_.push_back(sample); }
  void clear() { samples_.clear(); }
  std::size_t size() const { return samples_.size(); }
  const std::vector<Time>& all() const { return samples_; }
  // The least sample that `percent` of them do not exceed.
  Time percentile(double percent) const;
  Time mean() const;

 private:
  std::vector<Time> samples_;
};

struct BulkOptions {
  sdr_op op = SDR_OP_WRITE;  // Or SEND or READ. qps.a posts them.
  std::uint64_t message_bytes = 1 * MiB;
  std::uint64_t depth = 64;
  bool relaxed = false;
  std::uint64_t messages = ~std::uint64_t{0};
  // If set, gives each message's size, up to message_bytes.
  std::function<std::uint64_t()> next_size;
};

// Keeps a send queue full.
class Bulk {
 public:
  Bulk(QpPair qps, const BulkOptions& options);
  Bulk(const Bulk&) = delete;
  ~Bulk();

  // Runs the simulator, and returns the bits a second that completed in `span` after `warm_up`.
  double measure(Time warm_up, Time span);
  // Runs the simulator, and returns the slope of the bits that the receiver has placed or holds at
  // the order gate. Under loss, completions come in steps of several round trips, and measure()
  // needs a much longer run to give the same rate.
  double measure_trend(Time span);
  // Raises its number of messages by one.
  void add_message();
  // Posts no more.
  void stop() { options_.messages = posted_; }
  bool done() const { return completed_ == options_.messages; }
  std::uint64_t completed_bytes() const { return completed_bytes_; }

  std::function<void()> on_done;

 private:
  void post();
  void post_recv();

  QpPair qps_;
  BulkOptions options_;
  Region& local_;
  Region& remote_;
  std::uint64_t posted_ = 0;
  std::uint64_t completed_ = 0;
  std::uint64_t completed_bytes_ = 0;
};

struct PacedOptions {
  sdr_op op = SDR_OP_SEND;  // Or WRITE, which then carries immediate data.
  std::uint64_t message_bytes = 64 * KiB;
  double rate = 100 * Mbps;  // Of payload.
  bool poisson = false;
  bool relaxed = false;
  std::uint64_t messages = ~std::uint64_t{0};
  std::function<std::uint64_t()> next_size;
};

// Posts messages by the clock, and times each from its post to its receive completion.
class Paced {
 public:
  Paced(QpPair qps, const PacedOptions& options);
  Paced(const Paced&) = delete;
  ~Paced();

  void stop();
  std::uint64_t posted() const { return posted_; }
  bool done() const { return under_way_.empty() && posted_ == options_.messages; }

  Samples latency;
  Time measure_from{};  // Messages posted earlier are left out of the latency.
  std::function<void(Time posted, Time received, std::uint64_t bytes)> on_message;

 private:
  void post();
  void receive(const Completion& completion);

  QpPair qps_;
  PacedOptions options_;
  Region& local_;
  Region& remote_;
  Timer timer_;
  std::uint64_t posted_ = 0;
  std::deque<Time> under_way_;
};

struct AllReduceOptions {
  std::uint64_t step_bytes = 1 * MiB;
  sdr_op op = SDR_OP_WRITE;  // With immediate data; or SEND.
  bool relaxed = false;
  QpOptions qp;
  std::size_t steps = 0;  // If not 0, it ends after this many.
};

// The traffic of a ring AllReduce: in each of 2N - 2 steps a rank sends to the next one, as soon
// as it has received the step before.
class RingAllReduce {
 public:
  RingAllReduce(const std::vector<Host*>& ranks, const AllReduceOptions& options);
  RingAllReduce(const RingAllReduce&) = delete;
  ~RingAllReduce();

  // Runs the simulator through one AllReduce, and returns how long the last rank took.
  Time run(Time limit = 3600s);
  std::size_t steps() const { return options_.steps ? options_.steps : 2 * ranks_.size() - 2; }

 private:
  struct Rank {
    Region* memory;
    Qp* to_next = nullptr;
    Qp* from_previous = nullptr;
    std::size_t received = 0;
  };

  void send_step(std::size_t rank);

  Simulator& sim_;
  AllReduceOptions options_;
  std::vector<Rank> ranks_;
  std::size_t finished_ = 0;
};

}  // namespace sdr::sim
