// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Ring AllReduce of 64-bit sums. The vector is cut into one chunk for each of the N ranks. In each
// of 2N - 2 steps a rank sends one chunk to the next rank and takes one from the previous rank,
// adding it in the first N - 1 steps and copying it in the others.
//
// Operations run back to back, as in a training job, and each rank times and checks each one.
#include <algorithm>
#include <future>

#include "common/error.h"
#include "rdma_perf/link.h"
#include "rdma_perf/pattern.h"
#include "rdma_perf/samples.h"

namespace sdr::perf {
namespace {

class Ring {
 public:
  Ring(const Options& options, std::size_t chunk_words, const std::string& test)
      : options_(options),
        ranks_(options.hosts.size()),
        rank_(*options.rank),
        chunk_words_(chunk_words),
        vectors_(kVectors * ranks_ * chunk_words),
        inbox_(inbox_slots() * chunk_words),
        sends_using_(kVectors * ranks_) {
    Listener listener(address(rank_), options);
    auto accepted = std::async(std::launch::async, [&] {
      auto from = Connection::accept(listener, options, test, inbox_, inbox_slots());
      for (std::size_t i = 0; i < inbox_slots(); ++i) from.link->post_receive(inbox_slot(i));
      from.control.meet();
      return from;
    });
    try {
      next_.emplace(
          Connection::dial(address((rank_ + 1) % ranks_), options, test, vectors_, 4 * ranks_));
      next_->control.meet();
    } catch (const Error&) {
      listener.stop();
      throw;
    }
    previous_.emplace(accepted.get());
  }

  Duration run_checked(std::uint64_t operation) {
    const std::size_t base = operation % kVectors * ranks_;
    for (std::size_t i = 0; i < ranks_; ++i) reclaim(base + i);
    const Words vector = Words(vectors_).subspan(base * chunk_words_, ranks_ * chunk_words_);
    contribution(operation, rank_).fill(vector);

    const auto start = Clock::now();
    for (std::size_t step = 0; step < 2 * ranks_ - 2; ++step) {
      send(base + (rank_ + 2 * ranks_ - step) % ranks_);
      receive(base + (rank_ + 2 * ranks_ - step - 1) % ranks_, step < ranks_ - 1);
    }
    const auto time = Clock::now() - start;

    Pattern sum;
    for (std::size_t rank = 0; rank < ranks_; ++rank) {
      sum.first += contribution(operation, rank).first;
      sum.step += contribution(operation, rank).step;
    }
    if (const auto index = sum.mismatch(vector); index != vector.size()) {
      throw Error("operation {} gave a wrong sum at byte {}", operation, index * 8);
    }
    return time;
  }

  // Everyone's times. One lap collects them, and proves that all ranks are done; one hands them
  // out.
  std::vector<Duration> gather(const std::vector<Duration>& own) {
    wait([&] { return next_->link->completed() == sends_; });
    auto all = previous_->control.read(rank_ * own.size());
    for (const auto time : own) all.push_back(time.count());
    next_->control.write(all);
    all = previous_->control.read(ranks_ * own.size());
    if (rank_ + 1 != ranks_) next_->control.write(all);
    return {all.begin(), all.end()};
  }

 private:
  // One is filled while the last sends from the other await their completions.
  static constexpr std::size_t kVectors = 2;

  // No rank gets more than a lap ahead of the next, so a receive is always posted.
  std::size_t inbox_slots() const { return ranks_ + 1; }

  Words inbox_slot(std::uint64_t message) {
    return Words(inbox_).subspan(message % inbox_slots() * chunk_words_, chunk_words_);
  }

  Words chunk(std::size_t index) {
    return Words(vectors_).subspan(index * chunk_words_, chunk_words_);
  }

  Address address(std::size_t rank) const {
    return Address::resolve(options_.hosts[rank], options_.port + rank);
  }

  Pattern contribution(std::uint64_t operation, std::size_t rank) const {
    return Pattern::from_seed(operation * ranks_ + rank);
  }

  void wait(const std::function<bool()>& done) {
    if (!drive({&*next_, &*previous_}, Clock::now() + options_.timeout, done)) {
      throw Error("a step took more than {}", format_duration(options_.timeout));
    }
  }

  void reclaim(std::size_t index) {
    const auto free = [&] { return next_->link->completed() >= sends_using_[index]; };
    if (!free()) wait(free);
  }

  void send(std::size_t index) {
    next_->link->post_send(chunk(index));
    sends_using_[index] = ++sends_;
  }

  void receive(std::size_t index, bool add) {
    wait([&] { return previous_->link->completed() > receives_; });
    reclaim(index);
    const Words from = inbox_slot(receives_++);
    const Words to = chunk(index);
    if (add) {
      std::transform(from.begin(), from.end(), to.begin(), to.begin(), std::plus());
    } else {
      std::copy(from.begin(), from.end(), to.begin());
    }
    previous_->link->post_receive(from);
  }

  const Options& options_;
  const std::size_t ranks_;
  const std::size_t rank_;
  const std::size_t chunk_words_;
  std::vector<std::uint64_t> vectors_;
  std::vector<std::uint64_t> inbox_;
  // For each chunk, how many sends must have completed before it may change.
  std::vector<std::uint64_t> sends_using_;
  std::uint64_t sends_ = 0;
  std::uint64_t receives_ = 0;
  std::optional<Connection> next_;
  std::optional<Connection> previous_;
};

}  // namespace

int run_allreduce(const Options& options, bool json) {
  const std::size_t ranks = options.hosts.size();
  if (ranks < 2) throw UsageError("allreduce needs --hosts, with two or more addresses");
  if (!options.rank || *options.rank >= ranks) {
    throw UsageError("allreduce needs --rank, this host's place in --hosts, from 0 to {}",
                     ranks - 1);
  }
  if (options.port + ranks > 65536) throw UsageError("--port leaves no room for {} ranks", ranks);
  const std::size_t chunk_words = (options.size_bytes.value_or(4 << 20) - 1) / (8 * ranks) + 1;
  const std::uint64_t size_bytes = chunk_words * 8 * ranks;
  const auto count = options.count.value_or(100);
  const auto warmup = options.warmup.value_or(5);

  Ring ring(options, chunk_words,
            fmt::format("allreduce over {}, {} ranks, {} bytes, {} times after {}",
                        transport_name(options), ranks, size_bytes, count, warmup));
  std::vector<Duration> times;
  for (std::uint64_t operation = 0; operation < warmup + count; ++operation) {
    const auto time = ring.run_checked(operation);
    if (operation >= warmup) times.push_back(time);
  }

  Record result;
  result.text("test", "allreduce").text("transport", transport_name(options));
  result.count("ranks", ranks).bytes("size", size_bytes);
  add_percentiles(result, ring.gather(times));
  result.print(json);
  return 0;
}

}  // namespace sdr::perf
