// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/host.h"

#include <fmt/format.h>
#include <algorithm>

#include "sim/qp_driver.h"
#include "sim/state.h"

namespace sdr::sim {
namespace {

constexpr std::uint32_t kFirstQpn = 16, kFirstKey = 0x100;
constexpr std::size_t kRxBatch = 64;
constexpr std::uint8_t kEcnCapable = 2, kEcnMarked = 3;

// As GRO would.
bool joins(const Packet& packet, const Packet& last, const Packet& first) {
  return packet.source == first.source && packet.entropy == first.entropy &&
         packet.tclass == first.tclass && packet.kind == first.kind &&
         packet.congestion_mark == first.congestion_mark && last.length == first.length &&
         packet.length <= first.length && packet.length > 0;
}

}  // namespace

const char* counter_name(sdr_counter counter) {
#define SDR_EVENT_NAME(id, name) #name,
#define SDR_DROP_NAME(id, name) "drop_" #name,
  static constexpr std::array names = {SDR_EVENTS(SDR_EVENT_NAME) SDR_DROPS(SDR_DROP_NAME)};
  return names.at(counter);
}

Host::Host(Simulator& sim, std::uint16_t number, const HostOptions& host_options)
    : options(host_options),
      sim_(sim),
      number_(number),
      clock_{sim.random().between(Time{1s}.count(), Time{24h}.count()), options.clock_drift},
      rx_timer_(sim.events(), [this] { take_arrivals(); }) {
  if (sim.options().mtu) options.mtu = sim.options().mtu;
  if (sim.options().ipv6) {
    addr_.bytes[0] = 0xfd;
  } else {
    addr_.bytes[10] = addr_.bytes[11] = 0xff;
    addr_.bytes[12] = 10;
  }
  addr_.bytes[14] = number >> 8;
  addr_.bytes[15] = number & 0xff;
  sdr_config_defaults(&config, options.memory_bytes);
  config.encryption = sim.options().encryption;
  core_.owner = this;
  set_secrets({0});
  start();
}

void Host::start() {
  HostDriver::enter(*this);
  core_.host = {};
  sdr_host_init(&core_.host, &config, &sdr_rdma_ops, counters_.data(), &totals_);
  sdr_host_set_keyring(&core_.host, &keyring_);
  // Not from the core's random numbers, so that a seed gives one run with encryption and without.
  core_.host.loose.id = HostDriver::state(*this).sealing.random.next();
  core_.host.loose.stamps_left = 1 << SDR_EPOCH_SHIFT;
  muted_ = false;
}

void Host::set_secrets(std::initializer_list<std::uint8_t> numbers) {
  std::vector<std::uint8_t> secrets;
  for (const std::uint8_t number : numbers) secrets.insert(secrets.end(), SDR_SECRET_BYTES, number);
  const sdr_keyring old = keyring_;
  if (!sdr_keyring_init(&keyring_, &old, secrets.data(), numbers.size()))
    sim_.violate("two secrets have one id");
}

Host::~Host() = default;

Host* HostDriver::find_host(Simulator& sim, const sdr_addr& addr) {
  const std::size_t number = addr.bytes[14] << 8 | addr.bytes[15];
  return number < sim.hosts_.size() ? &sim.hosts_[number] : nullptr;
}

QpDriver* HostDriver::find_qp(Host& host, std::uint32_t qpn) {
  return qpn - kFirstQpn < host.qps_.size() ? &QpDriver::of(host.qps_[qpn - kFirstQpn]) : nullptr;
}

std::optional<Time> HostDriver::engine_due(Host& host) {
  Random& random = host.sim_.random();
  if (host.options.engine_latency == Time{} || random.chance(0.1)) return {};
  return host.sim_.now() + Time{random.below(host.options.engine_latency.count())};
}

Region& Host::add_region(std::uint64_t size, const RegionOptions& region_options) {
  constexpr std::uint64_t kPage = 4096;
  const std::uint64_t after =
      regions_.empty() ? 4 * GiB : regions_.back().addr + regions_.back().size;
  return regions_.emplace_back(
      Region{.options = region_options,
             .addr = (after / kPage + 2) * kPage,
             .size = size,
             .key = kFirstKey + static_cast<std::uint32_t>(regions_.size()),
             .bytes = std::vector<std::uint8_t>(region_options.hollow ? 0 : size)});
}

Region& Host::add_alias(Region& base) {
  Region& alias = add_region(base.size, {.hollow = true});
  alias.options = base.options;
  alias.base = &base;
  return alias;
}

Account& Host::add_account(std::uint64_t limit_bytes) {
  return accounts_.emplace_back(Account{.limit_bytes = limit_bytes});
}

Region* Host::find_region(std::uint32_t key) {
  return key - kFirstKey < regions_.size() ? &regions_[key - kFirstKey] : nullptr;
}

Qp& Host::add_qp(const QpOptions& qp_options) {
  return qps_.emplace_back(*this, kFirstQpn + qps_.size(), qp_options);
}

void Host::send_datagram(const Host& to, const sdr_datagram& header,
                         std::span<const std::uint8_t> payload) {
  std::vector<std::uint8_t> bytes(SDR_DATAGRAM_HEADROOM + payload.size());
  std::ranges::copy(payload, bytes.begin() + SDR_DATAGRAM_HEADROOM);
  const sdr_origin route{.local = addr_, .peer = to.addr_};
  HostDriver::enter(*this);
  if (sdr_datagram_seal(&core_.host, &route, bytes.data(), &header, payload.size()) != 0) return;
  const FlowKey key{.local = addr_, .peer = to.addr_};
  sdr_drv_send_control(&core_.host, nullptr, &key, 0, bytes.data(), bytes.size());
}

void Host::drop_callbacks() {
  on_loss = nullptr;
  on_repair = nullptr;
  on_policy = nullptr;
  on_datagram = nullptr;

  for (Qp& qp : qps_) {
    qp.on_send = qp.on_recv = nullptr;
    qp.on_event = nullptr;
  }
}

void Host::shut_down() {
  muted_ = true;
  for (Qp& qp : qps_) qp.reset();
  do HostDriver::enter(*this);
  while (!sdr_host_fini(&core_.host));
  arrivals_.clear();
  rx_timer_.cancel();
}

void Host::restart() {
  shut_down();
  sim_.free_closed_links();
  start();
}

void Host::lock_code(sdr_code code, std::uint32_t k, std::uint32_t m) {
  config.ec.manual = true;
  config.ec.code = code;
  config.ec.k = k;
  config.ec.m = m;
}

std::vector<sdr_flow_info> Host::flows() {
  std::vector<sdr_flow_info> infos;
  HostDriver::enter(*this);
  for (u64 id = 0; sdr_flow* flow = sdr_host_next_flow(&core_.host, id); id = infos.back().id)
    sdr_flow_get_info(flow, &infos.emplace_back());
  return infos;
}

bool Host::timer_armed() const {
  return std::ranges::any_of(
      links_, [](const auto& link) { return link->timer.armed() || link->deferred.armed(); });
}

void Host::transmit(Packet packet) {
  ++counters_[SDR_CNT_XMIT_PACKETS];
  counters_[SDR_CNT_XMIT_BYTES] += packet.length;
  sim_.find_routes();
  packet.source = number_;
  packet.sent = sim_.now();
  packet.frame_bytes = packet.length + sim_.header_bytes();
  forward(std::move(packet));
}

void Host::receive(Packet packet) {
  if (muted_ || packet.frame_bytes > options.mtu + kEthernetBytes) return;
#ifdef SDR_SIM_CHECKED
  packet.unshare();  // ASan then sees a read past the end of what arrived.
#endif
  if (on_arrival) on_arrival(packet);
  arrivals_.push_back(std::move(packet));
  if (options.rx_coalesce == Time{} || arrivals_.size() >= kRxBatch)
    take_arrivals();
  else if (!rx_timer_.armed())
    rx_timer_.set(sim_.now() + options.rx_coalesce);
}

void Host::take_burst(std::span<Packet> packets) {
  const Packet& first = packets.front();
  const std::uint8_t ecn = first.congestion_mark ? kEcnMarked : first.ecn_capable ? kEcnCapable : 0;
  sdr_burst burst{.from = {.local = addr_,
                           .peer = sim_.hosts_[first.source].addr_,
                           .tclass = static_cast<u8>((first.tclass & ~kEcnMarked) | ecn),
                           .hop_limit = 64},
                  .bytes = sdr_bytes_at(first.payload().data()),
                  .datagram_bytes = first.length};
  std::vector<BufferRef> pieces;
  frags_.clear();
  for (const Packet& packet : packets) {
    arrivals_sent_ = oldest_arrival_ = std::min(packet.sent, oldest_arrival_);
    ++counters_[SDR_CNT_RCV_PACKETS];
    counters_[SDR_CNT_RCV_BYTES] += packet.length;
    burst.len += packet.length;
    for (auto rest = packet.payload(); !rest.empty();) {
      const std::size_t len =
          std::min<std::size_t>(options.fragment_bytes - 1, rest.size() - 1) + 1;
      const u8* start =
          len < packet.length ? pieces.emplace_back(rest.first(len)).get()->data() : rest.data();
      frags_.push_back({start, start + len});
      rest = rest.subspan(len);
    }
  }
  if (frags_.size() > 1) burst.bytes = {frags_.front().start, frags_.data()};
  do {
    HostDriver::enter(*this);
    sdr_rx_burst(HostDriver::state(*this).rx.get(), &core_.host, &burst);
  } while (burst.len);
  for (Packet& packet : packets) packet.buffer = {};
}

void Host::take_arrivals() {
  rx_timer_.cancel();
  // Any packet may set going the decoding that earlier ones left for a timer which is late.
  if (std::ranges::none_of(links_, [](const auto& link) { return link->is_overdue(); }))
    oldest_arrival_ = Time::max();
  for (std::span rest = arrivals_; !rest.empty();) {
    std::size_t count = 1;
    while (count < rest.size() && (count + 1) * rest[0].length <= SDR_BATCH_BYTES &&
           joins(rest[count], rest[count - 1], rest[0]))
      ++count;
    take_burst(rest.first(count));
    rest = rest.subspan(count);
  }
  arrivals_.clear();
  arrivals_sent_.reset();
  HostDriver::enter(*this);
  sdr_rx_flush(HostDriver::state(*this).rx.get());
  check_budgets();
}

void Host::check_budgets() {
  // Each QP may hold a few packets, whatever the limits.
  const std::uint64_t slack = 2 * (qps_.size() + 1) * SDR_RESERVE_BYTES;
  for (const Account& account : accounts_)
    if (account.charged_bytes - std::min(account.charged_bytes, slack) > account.limit_bytes)
      sim_.violate(fmt::format("host {} holds {} bytes for an owner with a limit of {}", number_,
                               account.charged_bytes, account.limit_bytes));
  if (totals_.held_bytes.counter < 0) sim_.violate("the count of held bytes is negative");
  if (held_bytes() <= peak_held_bytes_) return;
  peak_held_bytes_ = held_bytes();

  // The stated bounds, for honest and lying peers alike. The decoder has a quarter of a flow's
  // budget besides.
  const std::uint64_t budget =
      std::min<std::uint64_t>(config.total_budget_mib * 9,
                              links_.size() * config.flow_budget_mib * 10) *
      MiB / 8;
  if (held_bytes() > budget + slack)
    sim_.violate(
        fmt::format("host {} holds {} bytes, with a bound of {}", number_, held_bytes(), budget));
}

}  // namespace sdr::sim
