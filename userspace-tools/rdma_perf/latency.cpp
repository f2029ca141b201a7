// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// One-way latency under a steady load. Message i is due at start + i * interval, and its latency
// runs from then to its arrival, so time spent waiting for room in a queue counts too. The ends
// compare their real-time clocks, which must agree.
#include <algorithm>
#include <cmath>

#include "common/error.h"
#include "rdma_perf/link.h"
#include "rdma_perf/pattern.h"
#include "rdma_perf/samples.h"

namespace sdr::perf {
namespace {

using namespace std::chrono_literals;

// Time for the start of the schedule to reach the receiver.
constexpr Duration kLead = 500ms;

Duration real_time() { return std::chrono::system_clock::now().time_since_epoch(); }

Clock::time_point on_steady_clock(Duration time) { return Clock::now() + (time - real_time()); }

class LatencyTest {
 public:
  explicit LatencyTest(const Options& options)
      : options_(options),
        words_((options.size_bytes.value_or(64 << 10) + 7) / 8),
        interval_(std::max(1LL, std::llround(64e9 * words_ / options.rate_bps))),
        count_(options.count.value_or(std::clamp<std::uint64_t>(10s / interval_, 1, 10'000'000))),
        warmup_(options.warmup.value_or(3s / interval_)),
        // Completions may take several round trips of a long path.
        depth_(std::clamp<std::size_t>(2s / interval_, 4, 16384)),
        memory_(depth_ * words_) {}

  // Both return how many messages never arrived, then the latency of each.
  std::vector<std::uint64_t> send() {
    auto to = Connection::dial(Address::resolve(options_.server, options_.port), options_,
                               description(), memory_, depth_);
    depth_ = to.link->depth();
    to.control.meet();
    start_ = real_time() + kLead;
    to.control.write(std::vector<std::uint64_t>{static_cast<std::uint64_t>(start_.count())});

    const auto end = on_steady_clock(give_up_time());
    for (std::uint64_t i = 0; i < total(); ++i) {
      const auto has_room = [&] { return i - to.link->completed() < depth_; };
      if (!has_room() && !drive({&to}, end, has_room)) break;
      Pattern::from_seed(i).fill(slot(i));
      drive({&to}, on_steady_clock(due(i)), [] { return false; });
      to.link->post_send(slot(i));
    }
    drive({&to}, end, [&] { return to.link->completed() == total(); });
    auto results = to.control.read(1 + count_);
    to.control.meet();
    return results;
  }

  std::vector<std::uint64_t> receive() {
    Listener listener(options_.port, options_);
    auto from = Connection::accept(listener, options_, description(), memory_, depth_);
    depth_ = from.link->depth();
    for (std::size_t i = 0; i < depth_; ++i) from.link->post_receive(slot(i));
    from.control.meet();
    start_ = Duration(from.control.read(1).front());
    if (std::chrono::abs(start_ - real_time()) > options_.timeout + kLead) {
      throw Error("the clocks of the two ends differ by {}",
                  format_duration(std::chrono::abs(start_ - real_time())));
    }

    std::vector<std::uint64_t> results{0};
    const auto end = on_steady_clock(give_up_time());
    std::uint64_t i = 0;
    while (i < total() && drive({&from}, end, [&] { return from.link->completed() > i; })) {
      for (const auto now = real_time(); i < from.link->completed(); ++i) {
        if (const auto index = Pattern::from_seed(i).mismatch(slot(i)); index != words_) {
          throw Error("message {} is wrong at byte {}", i, index * 8);
        }
        if (i >= warmup_) results.push_back((now - due(i)).count());
        from.link->post_receive(slot(i));
      }
    }
    for (i = std::max(i, warmup_); i < total(); ++i) {
      results.push_back((give_up_time() - due(i)).count());
      ++results.front();
    }
    from.control.write(results);
    from.control.meet();
    return results;
  }

  std::uint64_t size_bytes() const { return 8 * words_; }

 private:
  std::uint64_t total() const { return warmup_ + count_; }
  Duration due(std::uint64_t i) const { return start_ + interval_ * static_cast<std::int64_t>(i); }
  Duration give_up_time() const { return due(total() - 1) + options_.grace; }
  Words slot(std::uint64_t i) { return Words(memory_).subspan(i % depth_ * words_, words_); }

  std::string description() const {
    return fmt::format("latency over {}, {} bytes every {} ns, {} times after {}, grace {}",
                       transport_name(options_), size_bytes(), interval_.count(), count_, warmup_,
                       format_duration(options_.grace));
  }

  const Options& options_;
  const std::size_t words_;
  const Duration interval_;
  const std::uint64_t count_;
  const std::uint64_t warmup_;
  std::size_t depth_;
  std::vector<std::uint64_t> memory_;
  Duration start_{};
};

}  // namespace

int run_latency(const Options& options, bool json) {
  LatencyTest test(options);
  const auto results = options.server.empty() ? test.receive() : test.send();
  const std::vector<Duration> times(results.begin() + 1, results.end());

  Record result;
  result.text("test", "latency").text("transport", transport_name(options));
  result.bytes("size", test.size_bytes()).rate("load", options.rate_bps);
  result.count("undelivered", results.front());
  add_percentiles(result, times);
  result.print(json);
  if (*std::min_element(times.begin(), times.end()) < 0s) {
    throw Error("messages arrived before they were sent: the clocks of the two ends differ");
  }
  if (results.front() == 0) return 0;
  fmt::print(stderr, "rdma_perf: the path did not carry the load; the times are lower bounds\n");
  return 3;
}

}  // namespace sdr::perf
