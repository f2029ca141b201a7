// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/campaign/weather.h"

namespace sdr::sim {
namespace {

// Up to here, the repeats of a few seconds cannot all be lost.
constexpr double kMildLoss = 0.05;
// Outages that are closer than this count as one, for the timers' back-off after them.
constexpr Time kRecovery = 5s;
// With that, it stays below the default peer_timeout.
constexpr Time kBearableOutage = 20s;

}  // namespace

Weather::Weather(Simulator& sim, Random& random)
    : sim_(sim),
      random_(random),
      host_random_(sim.options().seed),
      rtt_(from_seconds(random.log_uniform(10e-6, 0.3))),
      rate_(random.log_uniform(20 * Mbps, 100 * Gbps)),
      worst_loss_(random.pick({0.0, 0.01, kMildLoss, kMildLoss, 0.15, 0.3})) {
  build_network();
  for (Host* host : hosts_) {
    host->options = {.mtu = random_.chance(0.7) ? hosts_[0]->options.mtu : draw_mtu(),
                     .single_path = random_.chance(0.1),
                     .rx_coalesce = random_.pick({0us, 0us, 5us, 100us}),
                     .timer_latency = random_.pick({0us, 0us, 20us, 2000us}),
                     .engine_latency = random_.pick({0us, 0us, 0us, 30us, 3000us}),
                     .engine_failures = random_.pick({0.0, 0.1})};
    host->options.fragment_bytes = host_random_.pick({0, 0, 0, 61, 1001, 4096});
    if (host_random_.chance(0.4)) change_lanes(*host);
    if (random_.chance(0.3)) {
      host->config.flow_budget_mib = 1;
      host->config.total_budget_mib = random_.between(1, 3);
    }
    for (auto changes = random_.below(4); changes > 0; --changes) change_settings(*host);
  }
}

PathOptions Weather::draw_path() {
  PathOptions path{.rate = rate_, .rtt = rtt_, .impair = draw_impairments()};
  if (random_.chance(0.2)) path.buffer_bytes = random_.between(20 * KiB, 200 * KiB);
  if (random_.chance(0.2)) path.ecn_bytes = 16 * KiB;
  note(path.impair);
  return path;
}

void Weather::build_network() {
  const HostOptions host{.mtu = draw_mtu()};
  if (random_.chance(0.3)) {
    const Star net = star(sim_, 3, draw_path(), host);
    hosts_ = net.hosts;
    for (const Cable& cable : net.cables) ports_.push_back(cable.forward);
    return;
  }

  std::vector<PathOptions> paths(random_.pick({1, 1, 2, 4}));
  for (PathOptions& path : paths) {
    path = draw_path();
    path.rtt += from_seconds(seconds(rtt_) * random_.uniform() / 4);
  }
  const ParallelPaths net = parallel_paths(sim_, paths, host);
  net.a.spray = net.b.spray = random_.chance(0.3);
  hosts_ = {&net.a, &net.b};
  for (const Cable& cable : net.paths) ports_.insert(ports_.end(), {cable.forward, cable.reverse});
}

Impairments Weather::draw_impairments() {
  const auto sometimes = [&](double most) {
    return random_.chance(0.4) ? most * random_.uniform() : 0;
  };
  Impairments impair;
  impair.loss = worst_loss_ * random_.pick({0.1, 0.5, 1.0, 1.0});
  impair.burst = worst_loss_ > kMildLoss ? 1 + sometimes(7) : 1;
  impair.reorder = sometimes(0.3);
  impair.reorder_delay = from_seconds(seconds(rtt_) * random_.log_uniform(0.01, 3));
  impair.overtake = sometimes(0.1);
  impair.jitter = from_seconds(seconds(rtt_) * sometimes(0.15));
  impair.duplicate = sometimes(0.2);
  impair.corrupt = sometimes(worst_loss_ / 3);
  impair.trim = sometimes(worst_loss_);
  impair.trim_bytes = random_.between(128, 300);
  return impair;
}

void Weather::note(const Impairments& impair) {
  if (impair.loss > kMildLoss || impair.burst > 1 || impair.filter) harsh_until_ = Time::max();
}

void Weather::change_settings(Host& host) {
  sdr_config& config = host.config;
  switch (random_.below(8)) {
    case 0:
      config.ec.manual = false;
      break;
    case 1:
      host.lock_code(random_.pick({SDR_CODE_NONE, SDR_CODE_XOR, SDR_CODE_MDS}));
      break;
    case 2:
    case 3: {
      const sdr_code code = random_.pick({SDR_CODE_XOR, SDR_CODE_MDS});
      const std::uint32_t k = random_.between(1, 64);
      host.lock_code(code, k, random_.between(1, 8));
      break;
    }
    case 4:
      config.paths = random_.between(1, SDR_MAX_PATHS);
      break;
    case 5:
      config.cc = random_.pick({SDR_CC_AUTO, SDR_CC_MODEL, SDR_CC_DELAY, SDR_CC_FIXED});
      config.max_rate_mbps = config.cc == SDR_CC_FIXED ? std::lround(rate_ / Mbps) : 0;
      config.initial_rate_mbps = random_.pick({0, 4, 1000});
      config.max_random_loss_ppm = random_.pick({100'000, 500'000});
      break;
    case 6:
      config.ec.batching = random_.chance(0.5);
      config.ec.max_latency_us = random_.pick({0, 100, 5000});
      break;
    default:
      config.ec.max_retry = random_.below(5);
      config.ec.target_ppm = random_.pick({0, 990000, 999990});
      break;
  }
}

void Weather::change_lanes(Host& host) {
  host.config.min_lanes = host_random_.pick({1, 1, 2, 3, SDR_MAX_LANES});
}

void Weather::begin_outage() {
  const Time span =
      from_seconds(random_.chance(0.3) ? random_.log_uniform(2, 120)
                                       : seconds(rtt_) * random_.log_uniform(0.1, 100));
  cut(span, random_.chance(0.5));
}

void Weather::cut(Time span, bool everywhere) {
  const Port* chosen = &any_port();
  for (Port* port : ports_) {
    if (!everywhere && port != chosen) continue;
    port->impair.down = true;
    sim_.after(span, [port] { port->impair.down = false; });
  }
  if (outage_end_ < sim_.now() - kRecovery) outage_begin_ = sim_.now();
  outage_end_ = std::max(outage_end_, sim_.now() + span);
  if (outage_end_ - outage_begin_ > kBearableOutage)
    harsh_until_ = std::max(harsh_until_, outage_end_ + kRecovery);
}

void Weather::change() {
  if (host_random_.chance(0.5)) change_lanes(*hosts_[host_random_.below(hosts_.size())]);
  Port& port = any_port();
  switch (random_.below(9)) {
    case 0:
    case 1:
      port.impair = draw_impairments();
      break;
    case 2:
      begin_outage();
      break;
    case 3:
      port.impair.mtu = draw_mtu();
      break;
    case 4: {
      Host& host = any_host();
      host.options.mtu = draw_mtu();
      break;
    }
    case 5:
      port.impair.filter = black_hole(0.25, random_.next());
      break;
    case 6:
      sim_.fail_allocations(random_.pick({0.0, 0.002, 0.05, 0.3}));
      harsh_until_ = Time::max();
      break;
    default:
      change_settings(any_host());
      break;
  }
  note(port.impair);
}

void Weather::calm() {
  sim_.fail_allocations(0);
  for (Port* port : ports_) {
    Impairments& impair = port->impair;
    impair.loss = std::min(impair.loss, kMildLoss);
    impair.corrupt = std::min(impair.corrupt, kMildLoss / 3);
    impair.trim = std::min(impair.trim, kMildLoss);
    impair.burst = 1;
    impair.filter = nullptr;
    // A hop with a small MTU stays, for the flows to find.
  }
  if (harsh_until_ == Time::max()) harsh_until_ = std::max(sim_.now(), outage_end_) + kRecovery;
}

}  // namespace sdr::sim
