// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/verbs.h"

#include "sim/qp_driver.h"
#include "sim/state.h"

namespace sdr::sim {

QpDriver::Locked::Locked(QpDriver& driver) : qp_(driver.core()) {
  HostDriver::enter(driver.host_);
  sdr_qp_lock(qp_);
}

void QpDriver::want_kick() {
  if (!std::exchange(kick_wanted_, true)) HostDriver::state(host_).kicks.push_back(this);
}

void QpDriver::kick() {
  kick_wanted_ = false;
  const Locked locked(*this);
  sdr_qp_kick(core());
}

void Srq::post_recv(RecvRequest request) {
  posted_.push_back(std::move(request));
  for (QpDriver* driver : std::exchange(waiting_, {})) driver->want_kick();
}

Qp::Qp(Host& host, std::uint32_t qpn, const QpOptions& options)
    : driver_(std::make_unique<QpDriver>(*this, host, qpn, options)) {}

Qp::~Qp() = default;

bool Qp::connect(const Host& peer, std::uint32_t peer_qpn) {
  QpDriver& driver = *driver_;
  const QpDriver::Locked locked(driver);
  driver.require(!failed(), "a failed QP was connected without a reset");
  driver.peer_host_ = &peer;
  driver.in_use_ = true;
  sdr_qp_configure(&core(), &options().attr);
  driver.in_use_ =
      sdr_qp_connect(&core(), &host().addr(), &peer.addr(), options().tclass, peer_qpn) == 0;
  return driver.in_use_;
}

void Qp::configure(const sdr_qp_attr& attr) {
  const QpDriver::Locked locked(*driver_);
  driver_->options_.attr = attr;
  sdr_qp_configure(&core(), &attr);
}

void Qp::fail() {
  const QpDriver::Locked locked(*driver_);
  driver_->in_use_ = true;
  if (driver_->model_) driver_->model_->end();
  sdr_qp_fail(&core());
}

void Qp::reset() {
  QpDriver& driver = *driver_;
  driver.resetting_ = true;
  HostDriver::state(host()).engine.finish_jobs_of(&driver);
  driver.resetting_ = false;
  if (driver.model_) driver.model_->end();
  driver.in_use_ = false;
  for (bool done = false; !done;) {
    const QpDriver::Locked locked(driver);
    done = sdr_qp_reset(&core());
  }
  if (driver.model_) driver.model_->reset();

  HostDriver::state(host()).sends_outstanding -= std::exchange(driver.sends_outstanding_, 0);
  for (Upcall& upcall : HostDriver::state(host()).upcalls)
    if (upcall.qp == this) upcall.qp = nullptr;
  driver.sq_.clear();
  driver.wqe_.reset();
  driver.sq_parked_ = true;
  driver.rq_.clear();
  driver.rq_parked_ = false;
}

void Qp::post_send(SendRequest request) {
  QpDriver& driver = *driver_;
  std::vector<std::uint8_t> inline_bytes;
  for (const sdr_sge& sge : request.inlined ? std::span(request.local) : std::span<sdr_sge>()) {
    const Region& region = *host().find_region(sge.key);
    const auto bytes = std::span(region.bytes).subspan(sge.addr - region.addr, sge.length);
    inline_bytes.insert(inline_bytes.end(), bytes.begin(), bytes.end());
  }
  driver.sq_.push_back({std::move(request), std::move(inline_bytes)});
  ++driver.sends_outstanding_;
  ++HostDriver::state(host()).sends_outstanding;
  if (std::exchange(driver.sq_parked_, false)) driver.want_kick();
}

void Qp::post_recv(RecvRequest request) {
  driver_->rq_.push_back(std::move(request));
  if (std::exchange(driver_->rq_parked_, false)) driver_->want_kick();
}

Host& Qp::host() const { return driver_->host_; }

std::uint32_t Qp::qpn() const { return core().qpn; }

const QpOptions& Qp::options() const { return driver_->options_; }

bool Qp::failed() const { return core().state == SDR_QP_ERROR; }

std::size_t Qp::sends_outstanding() const { return driver_->sends_outstanding_; }

std::size_t Qp::recvs_outstanding() const { return driver_->rq_.size(); }

std::uint64_t Qp::placed_bytes() const { return driver_->placed_bytes_; }

sdr_flow_info Qp::flow_info() const {
  if (!core().source.flow) throw std::logic_error("the QP has no flow");
  sdr_flow_info info{};
  HostDriver::enter(host());
  sdr_flow_get_info(core().source.flow, &info);
  return info;
}

sdr_qp& Qp::core() const { return *driver_->core(); }

QpPair connect(Host& a, Host& b, const QpOptions& options) {
  const QpPair qps{a.add_qp(options), b.add_qp(options)};
  if (!qps.a.connect(b, qps.b.qpn()) || !qps.b.connect(a, qps.a.qpn()))
    throw std::runtime_error("no memory to connect a QP");
  return qps;
}

}  // namespace sdr::sim
