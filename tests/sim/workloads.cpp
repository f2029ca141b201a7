// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/workloads.h"

#include <fmt/format.h>
#include <algorithm>
#include <numeric>

namespace sdr::sim {
namespace {

bool succeeded(const Qp& qp, const Completion& completion) {
  if (completion.status != SDR_OK)
    qp.host().sim().violate(fmt::format("request {} of host {} failed with status {}",
                                        completion.id, qp.host().number(),
                                        static_cast<int>(completion.status)));
  return completion.status == SDR_OK;
}

Region& hollow_region(Host& host, std::uint64_t size, bool relaxed = false) {
  return host.add_region(size, {.relaxed = relaxed, .hollow = true});
}

void release(Qp& qp) { qp.on_send = qp.on_recv = nullptr; }

// A SEND, or a WRITE with immediate data: either one completes a receive.
SendRequest noticed(sdr_op op, std::uint64_t id, const sdr_sge& local, const sdr_sge& remote) {
  const std::uint32_t flags = SDR_WR_SIGNALED | (op == SDR_OP_WRITE ? SDR_WR_IMM : 0);
  return {.id = id, .op = op, .flags = flags, .local = {local}, .remote = remote};
}

}  // namespace

Time Samples::percentile(double percent) const {
  if (samples_.empty()) throw std::logic_error("a percentile of no samples");
  const double rank = std::ceil(percent * static_cast<double>(size()) / 100 - 1e-9);
  std::vector<Time> ranked = samples_;
  const auto nth = ranked.begin() + std::clamp<std::ptrdiff_t>(std::lround(rank), 1, size()) - 1;
  std::ranges::nth_element(ranked, nth);
  return *nth;
}

Time Samples::mean() const {
  if (samples_.empty()) throw std::logic_error("a mean of no samples");
  return std::reduce(samples_.begin(), samples_.end()) / std::ssize(samples_);
}

Bulk::Bulk(QpPair qps, const BulkOptions& options)
    : qps_(qps),
      options_(options),
      local_(hollow_region(qps.a.host(), options.depth * options.message_bytes)),
      remote_(hollow_region(qps.b.host(), local_.size, options.relaxed)) {
  qps_.a.on_send = [this](const Completion& completion) {
    if (!succeeded(qps_.a, completion)) return;
    ++completed_;
    completed_bytes_ += completion.length;
    post();
    if (on_done && done()) on_done();
  };
  if (options_.op == SDR_OP_SEND) {
    qps_.b.on_recv = [this](const Completion& completion) {
      if (succeeded(qps_.b, completion)) post_recv();
    };
    for (std::uint64_t i = 0; i < options_.depth; ++i) post_recv();
  }
  for (std::uint64_t i = 0; i < options_.depth; ++i) post();
}

Bulk::~Bulk() {
  qps_.a.on_send = nullptr;
  if (options_.op == SDR_OP_SEND) qps_.b.on_recv = nullptr;
}

void Bulk::post() {
  if (posted_ == options_.messages) return;
  const std::uint64_t size = options_.next_size ? options_.next_size() : options_.message_bytes;
  const std::uint64_t offset = posted_ % options_.depth * options_.message_bytes;
  qps_.a.post_send({.id = posted_++,
                    .op = options_.op,
                    .local = {local_.sge(offset, size)},
                    .remote = remote_.sge(offset, size)});
}

void Bulk::add_message() {
  ++options_.messages;
  if (posted_ - completed_ < options_.depth) post();
}

void Bulk::post_recv() { qps_.b.post_recv({.local = {remote_.sge(0, options_.message_bytes)}}); }

double Bulk::measure(Time warm_up, Time span) {
  Simulator& sim = qps_.a.host().sim();
  sim.run_for(warm_up);
  const std::uint64_t before = completed_bytes_;
  sim.run_for(span);
  return static_cast<double>(completed_bytes_ - before) * 8 / seconds(span);
}

double Bulk::measure_trend(Time span) {
  constexpr int kSteps = 1000;
  const Qp& target = options_.op == SDR_OP_READ ? qps_.a : qps_.b;
  const auto taken = [&] {
    return static_cast<double>(target.placed_bytes() + target.host().held_bytes());
  };
  const double before = taken();
  double moment = 0, spread = 0;
  for (int step = 1; step <= kSteps; ++step) {
    qps_.a.host().sim().run_for(span / kSteps);
    const double from_middle = (step - (kSteps + 1) / 2.0) * seconds(span / kSteps);
    moment += from_middle * (taken() - before) * 8;
    spread += from_middle * from_middle;
  }
  return moment / spread;
}

Paced::Paced(QpPair qps, const PacedOptions& options)
    : qps_(qps),
      options_(options),
      local_(hollow_region(qps.a.host(), options.message_bytes)),
      remote_(hollow_region(qps.b.host(), options.message_bytes, options.relaxed)),
      timer_(qps.a.host().sim().events(), [this] { post(); }) {
  qps_.a.on_send = [this](const Completion& completion) { succeeded(qps_.a, completion); };
  qps_.b.on_recv = [this](const Completion& completion) { receive(completion); };
  if (options_.messages > 0) timer_.set(qps.a.host().sim().now());
}

Paced::~Paced() { qps_.a.on_send = qps_.b.on_recv = nullptr; }

void Paced::stop() {
  options_.messages = posted_;
  timer_.cancel();
}

void Paced::post() {
  Simulator& sim = qps_.a.host().sim();
  const std::uint64_t size = options_.next_size ? options_.next_size() : options_.message_bytes;
  qps_.b.post_recv({.id = posted_, .local = {remote_.sge(0, size)}});
  qps_.a.post_send(noticed(options_.op, posted_, local_.sge(0, size), remote_.sge(0, size)));
  under_way_.push_back(sim.now());

  const double gap = static_cast<double>(size) * 8 / options_.rate;
  if (++posted_ < options_.messages)
    timer_.set(sim.now() + from_seconds(options_.poisson ? gap * sim.random().exponential() : gap));
}

void Paced::receive(const Completion& completion) {
  if (!succeeded(qps_.b, completion)) return;
  const Time posted = under_way_.front();
  under_way_.pop_front();
  if (posted >= measure_from) latency.add(completion.time - posted);
  if (on_message) on_message(posted, completion.time, completion.length);
}

RingAllReduce::RingAllReduce(const std::vector<Host*>& ranks, const AllReduceOptions& options)
    : sim_(ranks.at(1)->sim()), options_(options) {
  for (Host* host : ranks)
    ranks_.push_back({&hollow_region(*host, options.step_bytes, options.relaxed)});
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const std::size_t next = (i + 1) % ranks.size();
    const QpPair qps = connect(*ranks[i], *ranks[next], options.qp);
    ranks_[i].to_next = &qps.a;
    ranks_[next].from_previous = &qps.b;
    qps.a.on_send = [qps](const Completion& completion) { succeeded(qps.a, completion); };
    qps.b.on_recv = [this, qps, next](const Completion& completion) {
      if (!succeeded(qps.b, completion)) return;
      if (++ranks_[next].received == steps())
        ++finished_;
      else
        send_step(next);
    };
  }
}

RingAllReduce::~RingAllReduce() {
  for (const Rank& rank : ranks_) {
    release(*rank.to_next);
    release(*rank.from_previous);
  }
}

void RingAllReduce::send_step(std::size_t rank) {
  const Rank& from = ranks_[rank];
  const Rank& to = ranks_[(rank + 1) % ranks_.size()];
  from.to_next->post_send(noticed(options_.op, from.received,
                                  from.memory->sge(0, options_.step_bytes),
                                  to.memory->sge(0, options_.step_bytes)));
}

Time RingAllReduce::run(Time limit) {
  const Time start = sim_.now();
  finished_ = 0;
  for (std::size_t i = 0; i < ranks_.size(); ++i) {
    Rank& rank = ranks_[i];
    rank.received = 0;
    for (std::size_t step = 0; step < steps(); ++step)
      rank.from_previous->post_recv({step, {rank.memory->sge(0, options_.step_bytes)}});
    send_step(i);
  }
  sim_.run_until([this] { return finished_ == ranks_.size(); }, limit);
  return sim_.now() - start;
}

}  // namespace sdr::sim
