// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/simulator.h"

#include <fmt/format.h>
#include <algorithm>
#include <unordered_map>

#include "crypto/openssl.h"
#include "sim/qp_driver.h"
#include "sim/state.h"

namespace sdr::sim {
namespace {

// More events than this at one instant mean that the core spins.
constexpr std::uint64_t kMaxEventsAtOnce = 20'000'000;
// Covers a flow's 30 s of lingering, and its giving up on a peer that is gone.
constexpr Time kIdleLimit = 300s;

}  // namespace

Simulator::State::State(Simulator& sim, bool checksums)
    : port(sim.events_, sim.random_.next(), checksums),
      sealing(sim),
      rx(static_cast<sdr_rx*>(std::calloc(1, sdr_rx_bytes())), std::free),
      action_timer(sim.events_, [&sim] { sim.run_actions(); }),
      engine(sim.events_) {
  port.numbers_near = sim.options_.numbers_near;
}

Simulator::Simulator(const Options& options)
    : options_(options),
      random_(options.seed),
      state_(std::make_unique<State>(*this, moves_payloads())) {
  sdr_codec_init();
}

Simulator::~Simulator() {
  if (state_->finished) return;
  if (state_->violation || std::uncaught_exceptions() > 0) {
    tear_down();
    return;
  }
  try {
    finish();
  } catch (const Violation& violation) {
    fmt::print(stderr, "{}\n", violation.what());
    std::abort();
  }
}

Host& Simulator::add_host(const HostOptions& options) {
  Host& host = hosts_.emplace_back(*this, hosts_.size(), options);
  host.hash_seed = random_.next();
  host.loopback_ = &ports_.emplace_back(
      events_, host, PortOptions{.rate = 100 * Gbps, .delay = 1us}, random_.next());
  state_->routes_known = false;
  return host;
}

Switch& Simulator::add_switch() {
  Switch& node = switches_.emplace_back();
  node.hash_seed = random_.next();
  return node;
}

Port& Simulator::add_port(Node& from, Node& to, const PortOptions& options) {
  state_->routes_known = false;
  return *from.ports_.emplace_back(&ports_.emplace_back(events_, to, options, random_.next()));
}

Cable Simulator::add_cable(Node& a, Node& b, const PortOptions& options) {
  return {&add_port(a, b, options), &add_port(b, a, options)};
}

// A breadth-first search backwards from each host.
void Simulator::find_routes() {
  if (std::exchange(state_->routes_known, true)) return;
  std::unordered_map<const Node*, std::vector<std::pair<Node*, Port*>>> incoming;
  const auto index = [&](Node& node) {
    node.routes_.assign(hosts_.size(), {});
    for (Port* port : node.ports_) incoming[&port->to()].emplace_back(&node, port);
  };
  std::ranges::for_each(hosts_, index);
  std::ranges::for_each(switches_, index);

  for (Host& host : hosts_) {
    host.routes_[host.number()] = {host.loopback_};
    std::unordered_map<const Node*, int> hops{{&host, 0}};
    for (std::deque<const Node*> frontier{&host}; !frontier.empty(); frontier.pop_front()) {
      const int further = hops[frontier.front()] + 1;
      for (const auto& [from, port] : incoming[frontier.front()]) {
        const auto [known, is_new] = hops.try_emplace(from, further);
        if (known->second == further) from->routes_[host.number()].push_back(port);
        if (is_new && dynamic_cast<Switch*>(from)) frontier.push_back(from);
      }
    }
  }
}

void Simulator::at(Time when, std::function<void()> action) {
  state_->actions.emplace(when, std::move(action));
  state_->action_timer.set(state_->actions.begin()->first);
}

void Simulator::run_actions() {
  auto& actions = state_->actions;
  const auto due = actions.extract(actions.begin());
  if (!actions.empty()) state_->action_timer.set(actions.begin()->first);
  due.mapped()();
}

void Simulator::violate(const std::string& what) {
  if (!state_->violation)
    state_->violation =
        fmt::format("seed {}, at {:.9f} s: {}", options_.seed, seconds(now()), what);
}

void Simulator::free_closed_links() {
  for (sdr_link* link : std::exchange(state_->closed_links, {})) HostDriver::free(link);
}

// Does what had to wait until the core returned.
void Simulator::settle() {
  State& state = *state_;
  while ((!state.upcalls.empty() || !state.kicks.empty()) && !state.violation) {
    // Callbacks may add to the lists.
    for (std::size_t i = 0; i < state.upcalls.size(); ++i)
      QpDriver::deliver(Upcall(state.upcalls[i]));
    state.upcalls.clear();
    for (std::size_t i = 0; i < state.kicks.size(); ++i) state.kicks[i]->kick();
    state.kicks.clear();
  }
  if (!state.closed_links.empty()) free_closed_links();
  if (state.violation) throw Violation(*state.violation);
}

bool Simulator::step(Time limit) {
  const Time before = now();
  if (!events_.step(limit)) return false;
  if (now() != before)
    state_->events_at_once = 0;
  else if (++state_->events_at_once > kMaxEventsAtOnce)
    violate("events repeat without end while time stands still");
  settle();
  return true;
}

bool Simulator::try_run_until(const std::function<bool()>& done, Time limit) {
  const Time end = now() + limit;
  settle();
  while (!done()) {
    if (!step(end)) {
      events_.skip_to(end);
      return false;
    }
  }
  return true;
}

void Simulator::run_for(Time span) {
  try_run_until([] { return false; }, span);
}

void Simulator::run_until(const std::function<bool()>& done, Time limit) {
  if (try_run_until(done, limit)) return;
  violate(fmt::format("hang: not done after {} s, with {} sends outstanding and {}", seconds(limit),
                      state_->sends_outstanding,
                      events_.empty() ? "no event left" : "events left"));
  settle();
}

void Simulator::drain(Time limit) {
  run_until([this] { return state_->sends_outstanding == 0; }, limit);
}

void Simulator::check_idle() {
  if (crypto::held_ciphers() != 0) violate("a cipher is still held");
  fail_allocations(0);
  make_cipher_busy(0);
  for (Port& port : ports_) port.impair = {};
  const auto quiet = [this] { return events_.empty(); };
  // A forged packet can leave a hole in a message. The QP that holds the rest watches its peer.
  if (options().checks == Checks::safety && !try_run_until(quiet, kIdleLimit))
    for (Host& host : hosts_)
      for (Qp& qp : host.qps_)
        if (qp.core().resp.messages.first) qp.reset();
  if (!try_run_until(quiet, kIdleLimit))
    return violate("a timer still runs, long after the last request completed");

  for (Host& host : hosts_)
    for (Qp& qp : host.qps_) qp.reset();
  if (!try_run_until(quiet, kIdleLimit))
    violate("a timer still runs, long after the last QP was reset");
  for (const Host& host : hosts_)
    if (!host.links_.empty())
      violate(fmt::format("host {} keeps a flow that has no QP", host.number()));
}

void Simulator::make_cipher_busy(double chance) { state_->sealing.busy_chance = chance; }

void Simulator::tear_down() {
  state_->finished = true;
  for (Host& host : hosts_) host.shut_down();
  free_closed_links();
  sdr_rx_fini(state_->rx.get());
  for (Port& port : ports_) port.discard();
}

void Simulator::finish() {
  State& state = *state_;
  if (state.finished) return;
  // What the application left behind may refer to things that are gone by now.
  state.actions.clear();
  state.action_timer.cancel();
  for (Port& port : ports_) port.impair.filter = nullptr;
  for (Host& host : hosts_) host.drop_callbacks();

  if (state.sends_outstanding == 0) check_idle();
  if (state.violation) throw Violation(*state.violation);
  tear_down();
  for (const Host& host : hosts_)
    if (host.held_bytes() != 0 || host.reserved_bytes() != 0 || !host.links_.empty())
      violate(fmt::format("leak: host {} ends with {} held bytes, {} reserved and {} flows",
                          host.number(), host.held_bytes(), host.reserved_bytes(),
                          host.links_.size()));
  if (state.port.live_blocks != 0 || Buffer::live_count() != state.buffers_before)
    violate(fmt::format("leak: {} blocks of {} bytes in all, and {} packet buffers",
                        state.port.live_blocks, state.port.live_bytes,
                        Buffer::live_count() - state.buffers_before));
  if (state.violation) throw Violation(*state.violation);
}

void Simulator::fail_allocations(double chance) { state_->port.failure_chance = chance; }

void Simulator::fail_one_allocation(std::uint64_t skip) {
  state_->port.fail_at = state_->port.allocations + skip;
}

std::uint64_t Simulator::failed_allocations() const { return state_->port.failed; }

std::uint64_t Simulator::allocated_bytes() const { return state_->port.live_bytes; }

}  // namespace sdr::sim
