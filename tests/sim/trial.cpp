// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/trial.h"

#include <algorithm>

#include "sim/aqm.h"
#include "sim/fabric.h"
#include "sim/trimming_queue.h"

namespace sdr::sim {
namespace {

constexpr int kSteps = 1000;
constexpr std::uint64_t kRequestBytes = 64;

}  // namespace

Trial::Trial(const Options& options, Scenario scenario)
    : scenario_(std::move(scenario)),
      sim_(options),
      net_(dumbbell(sim_, std::ssize(scenario_.senders), std::ssize(scenario_.senders),
                    scenario_.path, scenario_.access_rate, scenario_.host)),
      cubic_(sim_, *net_.bottleneck.forward, scenario_.host.mtu, scenario_.path.rtt / 2),
      targets_(scenario_.senders.size()),
      rate_(scenario_.path.rate) {
  build_bottleneck();
  for (const Change& change : scenario_.changes) sim_.at(change.at, [&] { apply(change); });
  if (scenario_.outage > Time{}) plan_outages();
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    const Cable& access = net_.access[i];
    access.forward->delay = access.reverse->delay = scenario_.senders[i].extra_rtt / 2;
    sim_.at(scenario_.senders[i].start, [this, i] { start(i); });
  }
  for (int i = 0; i < scenario_.cubics; ++i)
    sim_.at(scenario_.cubic_start + i * scenario_.path.rtt / 3, [this] { cubic_.add_flow(); });
  if (scenario_.work == Work::collective) plan_rounds();
}

void Trial::build_bottleneck() {
  Port& port = *net_.bottleneck.forward;
  const std::uint64_t buffer = scenario_.path.port().queue.limit_bytes;
  if (scenario_.clean_way_back) net_.bottleneck.reverse->impair.loss = 0;
  switch (scenario_.discipline) {
    case Discipline::drop_tail:
      return;
    case Discipline::codel:
      return port.set_queue(std::make_unique<CoDel>(buffer));
    case Discipline::red:
      return port.set_queue(std::make_unique<Red>(buffer, rate_, sim_.random().next()));
    case Discipline::ecn:
      return port.set_queue(std::make_unique<DropTail>(DropTailOptions{buffer, buffer / 4}));
    case Discipline::policer:
      port.rate = scenario_.access_rate;
      return port.set_queue(std::make_unique<DropTail>(
          DropTailOptions{.police_rate = rate_, .police_burst_bytes = buffer}));
    case Discipline::trimming:
      return port.set_queue(std::make_unique<TrimmingQueue>(TrimmingQueue::for_buffer(buffer)));
  }
}

void Trial::apply(const Change& change) {
  const auto [forward, reverse] = net_.bottleneck;
  settle_capacity();
  rate_ = reverse->rate = change.rate;
  if (scenario_.discipline == Discipline::policer)
    dynamic_cast<DropTail&>(forward->queue()).police(rate_);
  else
    forward->rate = rate_;
  cubic_.way_back = forward->delay = reverse->delay = change.rtt / 2;
}

void Trial::plan_outages() {
  const Time latest = scenario_.outage_period - scenario_.outage;
  for (Time period{}; period < scenario_.span; period += scenario_.outage_period) {
    const Time from = period + Time{sim_.random().below(latest.count())};
    for (const bool down : {true, false})
      sim_.at(down ? from : from + scenario_.outage, [this, down] { set_down(down); });
  }
}

void Trial::set_down(bool down) {
  settle_capacity();
  net_.bottleneck.forward->impair.down = net_.bottleneck.reverse->impair.down = down;
}

void Trial::start(std::size_t sender) {
  const QpPair qps = connect(*net_.senders[sender], *net_.receivers[sender]);
  const std::uint64_t bytes = scenario_.message_bytes;
  targets_[sender] = &qps.b;
  if (scenario_.work == Work::bulk) {
    double rate = rate_;
    for (const Change& change : scenario_.changes) rate = std::max(rate, change.rate);
    // The send queue must not be the limit, whatever queues add to the round trip.
    bulks_.emplace_back(qps, backlog(rate, 2 * scenario_.longest_rtt() + 100ms));
    return;
  }

  const double messages_a_second = 1 / seconds(scenario_.period);
  if (scenario_.work == Work::paced) {
    paced_.emplace_back(qps, PacedOptions{.op = SDR_OP_WRITE,
                                          .message_bytes = bytes,
                                          .rate = 8.0 * bytes * messages_a_second,
                                          .poisson = true,
                                          .relaxed = true});
    return;
  }
  Bulk& bulk = bulks_.emplace_back(
      qps, BulkOptions{.message_bytes = bytes, .depth = 1 << 20, .relaxed = true, .messages = 0});
  if (scenario_.work == Work::collective) {
    bulk.on_done = [this] {
      --senders_busy_;
      start_round();
    };
    return;
  }
  paced_
      .emplace_back(QpPair{qps.b, qps.a},
                    PacedOptions{.message_bytes = kRequestBytes,
                                 .rate = 8 * kRequestBytes * messages_a_second,
                                 .poisson = true})
      .on_message = [&bulk](Time, Time, std::uint64_t) { bulk.add_message(); };
}

void Trial::plan_rounds() {
  for (Time due{}; due < scenario_.span; due += scenario_.period)
    sim_.at(due, [this] {
      ++rounds_due_;
      start_round();
    });
}

void Trial::start_round() {
  if (senders_busy_ > 0 || rounds_due_ == 0) return;
  --rounds_due_;
  senders_busy_ = bulks_.size();
  std::ranges::for_each(bulks_, &Bulk::add_message);
}

std::uint64_t Trial::placed_bytes(std::size_t sender) const {
  return targets_[sender] ? targets_[sender]->placed_bytes() : 0;
}

void Trial::settle_capacity() {
  const Impairments& impair = net_.bottleneck.forward->impair;
  const Time from = std::max(settled_, scenario_.senders[0].start);
  settled_ = sim_.now();
  if (!impair.down && settled_ > from)
    capacity_bytes_ += seconds(settled_ - from) * rate_ / 8 * (1 - impair.loss) *
                       header_efficiency(sim_, scenario_.host.mtu);
}

Trial::Progress Trial::progress() {
  settle_capacity();
  Progress now{sim_.now(), 0, capacity_bytes_};
  for (std::size_t i = 0; i < targets_.size(); ++i)
    now.placed_bytes += static_cast<double>(placed_bytes(i));
  if (scenario_.work == Work::bulk) return now;

  double messages = 0;
  for (const Paced& paced : paced_) messages += static_cast<double>(paced.posted());
  if (scenario_.work == Work::collective)
    messages = std::ceil(seconds(now.time) / seconds(scenario_.period) - 1e-6) * targets_.size();
  now.possible_bytes = std::min(capacity_bytes_, messages * scenario_.message_bytes);
  return now;
}

std::optional<double> Trial::recovery_rtts(const std::vector<Progress>& steps) const {
  if (scenario_.changes.empty() || scenario_.work != Work::bulk || scenario_.cubics) return {};
  const Change& change = scenario_.changes.back();
  const Time rtt = change.rtt + from_seconds(scenario_.frame_bytes() * 8 / change.rate);
  // What was under way at the change arrives in the round trip after it.
  auto from = std::ranges::lower_bound(steps, change.at + rtt, {}, &Progress::time);
  for (; from != steps.end(); ++from) {
    const auto to = std::ranges::lower_bound(steps, from->time + 4 * rtt, {}, &Progress::time);
    if (to == steps.end()) break;
    if (to->placed_bytes - from->placed_bytes >= 0.8 * (to->possible_bytes - from->possible_bytes))
      return seconds(from->time - change.at) / seconds(rtt);
  }
  return seconds(scenario_.span - change.at) / seconds(rtt);
}

Score Trial::run() {
  std::vector<Progress> steps;
  Score score{.shares = std::vector<double>(targets_.size())};
  for (int step = 1; step <= kSteps; ++step) {
    sim_.run_for(scenario_.span * step / kSteps - sim_.now());
    steps.push_back(progress());
    for (std::size_t i = 0; step == kSteps / 2 && i < targets_.size(); ++i)
      score.shares[i] = static_cast<double>(placed_bytes(i));
    if (on_step) on_step();
  }

  const Progress &half = steps[kSteps / 2 - 1], &end = steps.back();
  double sum = 0, squares = 0;
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    double& share = score.shares[i];
    share =
        (static_cast<double>(placed_bytes(i)) - share) / (end.possible_bytes - half.possible_bytes);
    sum += share;
    squares += share * share;
  }
  const Port& port = *net_.bottleneck.forward;
  const auto sent = [&](sdr_counter which) { return total(net_.senders, which); };
  score.goodput = end.placed_bytes / end.possible_bytes;
  score.drops = ratio(port.queue().stats.refused_bytes, port.stats.offered_bytes);
  score.resent = ratio(sent(SDR_CNT_RETRANSMITS), sent(SDR_CNT_XMIT_PACKETS));
  score.parity = ratio(sent(SDR_CNT_EC_PARITY_BYTES), sent(SDR_CNT_XMIT_BYTES));
  score.queue_rtts = port.stats.queue_byte_seconds / seconds(scenario_.span) /
                     static_cast<double>(std::max<std::uint64_t>(scenario_.path.bdp_bytes(),
                                                                 scenario_.frame_bytes()));
  score.jain = squares > 0 ? sum * sum / (static_cast<double>(targets_.size()) * squares) : 0;
  score.recovery_rtts = recovery_rtts(steps);
  return score;
}

}  // namespace sdr::sim
