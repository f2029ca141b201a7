// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sdr-rdma/cm_echo.h"

#include <poll.h>
#include <rdma/rdma_cma.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <thread>
#include <vector>

#include "common/units.h"
#include "common/verbs.h"
#include "uapi/sdr_echo.h"

namespace sdr {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The connection manager repeats a lost message after 4.3 s.
constexpr std::chrono::milliseconds kPatience = 15s;
// InfiniBand's reason for a rejection by the listener itself.
constexpr int kConsumerReject = 28;

struct Event {
  // Nothing, if none came in time.
  std::optional<rdma_cm_event_type> type;
  int status = 0;
  sdr_echo_offer data{};

  std::string text() const {
    if (!type) return "no answer in " + format_duration(kPatience);
    return fmt::format("{}, {}", rdma_event_str(*type),
                       status < 0 ? std::strerror(-status) : fmt::format("status {}", status));
  }
};

class Connection {
 public:
  Connection() {
    if (!channel_) throw system_error("open /dev/infiniband/rdma_cm");
    rdma_cm_id* id = nullptr;
    rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP);
    id_ = own(id, destroy, "create an rdma_cm id");
  }

  // Each returns the last event.
  Event resolve(const Address& peer) {
    sockaddr_storage address = peer.storage();
    const int limit = kPatience.count() / 3;
    const Event event =
        after(rdma_resolve_addr(id_.get(), nullptr, reinterpret_cast<sockaddr*>(&address), limit));
    if (event.type != RDMA_CM_EVENT_ADDR_RESOLVED) return event;
    return after(rdma_resolve_route(id_.get(), limit));
  }

  Event connect() {
    ibv_qp_init_attr attr{.cap = {1, 1, 1, 1}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
    if (rdma_create_qp(id_.get(), nullptr, &attr) != 0) throw system_error("create a QP");
    rdma_conn_param param{.retry_count = 7, .rnr_retry_count = 7};
    return after(rdma_connect(id_.get(), &param));
  }

  // Returns what went wrong, or nothing.
  std::string echo(std::uint32_t size) {
    if (!region_) {
      region_ = own(ibv_reg_mr(id_->pd, memory_.data(), memory_.size(), IBV_ACCESS_LOCAL_WRITE),
                    ibv_dereg_mr, "register memory");
    }
    const auto out = std::span(memory_).first(size), in = std::span(memory_).last(size);
    std::ranges::generate(out, std::minstd_rand(size));
    ibv_sge source{reinterpret_cast<std::uintptr_t>(out.data()), size, region_->lkey};
    ibv_sge sink{reinterpret_cast<std::uintptr_t>(in.data()), size, region_->lkey};
    ibv_recv_wr receive{.sg_list = &sink, .num_sge = 1}, *bad_receive = nullptr;
    ibv_send_wr send{.sg_list = &source, .num_sge = 1, .opcode = IBV_WR_SEND}, *bad_send = nullptr;
    int error = ibv_post_recv(id_->qp, &receive, &bad_receive);
    if (!error) error = ibv_post_send(id_->qp, &send, &bad_send);
    if (error) throw system_error("post a message", error);

    const auto deadline = Clock::now() + kPatience;
    for (ibv_cq* cq : {id_->send_cq, id_->recv_cq}) {
      ibv_wc completion{};
      while (ibv_poll_cq(cq, 1, &completion) < 1) {
        if (Clock::now() > deadline) return "no completion in " + format_duration(kPatience);
        std::this_thread::sleep_for(1ms);
      }
      if (completion.status != IBV_WC_SUCCESS) return ibv_wc_status_str(completion.status);
    }
    return std::ranges::equal(out, in) ? "" : "other bytes came back";
  }

 private:
  static int destroy(rdma_cm_id* id) {
    if (id->qp) rdma_destroy_qp(id);
    return rdma_destroy_id(id);
  }

  // The event that follows a call with this result.
  Event after(int result) {
    if (result != 0) return {RDMA_CM_EVENT_ADDR_ERROR, -errno};
    pollfd readable{channel_->fd, POLLIN};
    rdma_cm_event* taken = nullptr;
    if (poll(&readable, 1, kPatience.count()) < 1 || rdma_get_cm_event(channel_.get(), &taken)) {
      return {};
    }
    Event event{taken->event, taken->status};
    if (taken->param.conn.private_data_len >= sizeof(event.data)) {
      std::memcpy(&event.data, taken->param.conn.private_data, sizeof(event.data));
    }
    rdma_ack_cm_event(taken);
    return event;
  }

  std::unique_ptr<rdma_event_channel, void (*)(rdma_event_channel*)> channel_{
      rdma_create_event_channel(), rdma_destroy_event_channel};
  Owned<rdma_cm_id> id_{nullptr, destroy};
  std::vector<std::uint8_t> memory_ = std::vector<std::uint8_t>(2UL * SDR_ECHO_MAX_MESSAGE);
  Owned<ibv_mr> region_{nullptr, ibv_dereg_mr};
};

std::string name_in(std::span<const char> field) {
  return {field.data(), strnlen(field.data(), field.size())};
}

CmEcho try_once(const Address& peer) {
  Connection asking;
  Event event = asking.resolve(peer.with_port(SDR_ECHO_CM_PORT));
  if (event.type != RDMA_CM_EVENT_ROUTE_RESOLVED) return {CmEcho::kNoAddress, event.text()};
  event = asking.connect();
  if (event.type != RDMA_CM_EVENT_REJECTED) return {CmEcho::kNoAnswer, event.text()};
  if (event.status != kConsumerReject) return {CmEcho::kNoOffer, event.text()};
  const sdr_echo_offer answer = event.data;
  const CmEcho::Offer offer{name_in(answer.device), name_in(answer.interface), answer.is_dummy != 0,
                            name_in(answer.way_back)};
  if (answer.status == SDR_OFFER_OTHER_DEVICE) return {CmEcho::kOtherDevice, "", offer};
  if (answer.status != SDR_OFFER_LISTENING) return {CmEcho::kBusy, "", offer};

  Connection connection;
  event = connection.resolve(peer.with_port(ntohs(answer.port)));
  if (event.type == RDMA_CM_EVENT_ROUTE_RESOLVED) event = connection.connect();
  if (event.type != RDMA_CM_EVENT_ESTABLISHED) return {CmEcho::kRefused, event.text(), offer};
  for (const std::uint32_t size : {64, SDR_ECHO_MAX_MESSAGE}) {
    if (const auto fault = connection.echo(size); !fault.empty()) {
      return {CmEcho::kNoData, fmt::format("a message of {}: {}", format_bytes(size), fault),
              offer};
    }
  }
  return {CmEcho::kDone, "", offer};
}

}  // namespace

CmEcho try_cm_echo(const Address& peer) {
  const auto deadline = Clock::now() + kPatience;
  for (;; std::this_thread::sleep_for(300ms)) {
    CmEcho echo = try_once(peer);
    if (echo.outcome != CmEcho::kBusy || Clock::now() > deadline) return echo;
  }
}

}  // namespace sdr
