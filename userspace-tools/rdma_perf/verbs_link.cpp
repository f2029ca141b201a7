// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <endian.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "common/verbs.h"
#include "rdma_perf/link.h"

namespace sdr::perf {
namespace {

void check(int error, const char* action) {
  if (error) throw system_error(action, error);
}

struct Port {
  Owned<ibv_context> context;
  ibv_gid_entry gid;
};

Port find_port(const Address& local, const std::string& name) {
  const VerbsDevices devices;
  // One request carries less than 64 KiB.
  std::vector<ibv_gid_entry> gids(2047);
  for (auto* device : devices.all()) {
    if (!name.empty() && name != device->name) continue;
    auto context = own(ibv_open_device(device), ibv_close_device,
                       fmt::format("open RDMA device {}", device->name));
    const auto count = ibv_query_gid_table(context.get(), gids.data(), gids.size(), 0);
    if (count < 0) throw system_error(fmt::format("read the GIDs of {}", device->name), -count);
    for (const auto& gid : std::span(gids).first(count)) {
      if (gid.gid_type == IBV_GID_TYPE_ROCE_V2 &&
          std::memcmp(gid.gid.raw, &local.ip(), sizeof(gid.gid)) == 0) {
        return {std::move(context), gid};
      }
    }
  }
  throw Error("no RDMA device{} has the address {}; see 'sdr-rdma doctor'",
              name.empty() ? "" : " named " + name, local.text());
}

std::size_t depth_within_limits(ibv_context* context, std::size_t depth) {
  ibv_device_attr limits{};
  check(ibv_query_device(context, &limits), "query the device");
  return std::min<std::size_t>(depth, std::min(limits.max_qp_wr, limits.max_cqe));
}

class VerbsLink : public Link {
 public:
  VerbsLink(Port port, Words memory, std::size_t depth)
      : Link(depth_within_limits(port.context.get(), depth)),
        port_(std::move(port)),
        pd_(own(ibv_alloc_pd(context()), ibv_dealloc_pd, "allocate a protection domain")),
        mr_(own(ibv_reg_mr(pd_.get(), memory.data(), memory.size_bytes(), IBV_ACCESS_LOCAL_WRITE),
                ibv_dereg_mr,
                fmt::format("register {} (see 'ulimit -l')", format_bytes(memory.size_bytes())))),
        channel_(own(ibv_create_comp_channel(context()), ibv_destroy_comp_channel,
                     "create a completion channel")),
        cq_(own(ibv_create_cq(context(), static_cast<int>(depth_), nullptr, channel_.get(), 0),
                ibv_destroy_cq, "create a completion queue")),
        qp_(own(create_qp(), ibv_destroy_qp, "create a queue pair")) {
    if (fcntl(channel_->fd, F_SETFL, O_NONBLOCK) != 0) throw system_error("set up the channel");
    check(ibv_req_notify_cq(cq_.get(), 0), "ask for completion events");
  }

  void connect(Stream& control) {
    const auto port = static_cast<std::uint8_t>(port_.gid.port_num);
    ibv_port_attr port_attr{};
    check(ibv_query_port(context(), port, &port_attr), "query the port");
    const auto& gid = port_.gid.gid.global;
    control.write(std::array<std::uint64_t, 4>{
        qp_->qp_num, port_attr.active_mtu, be64toh(gid.subnet_prefix), be64toh(gid.interface_id)});
    const auto peer = control.read(4);

    ibv_qp_attr attr{};
    attr.port_num = port;
    attr.dest_qp_num = peer[0];
    attr.path_mtu = static_cast<ibv_mtu>(std::min<std::uint64_t>(port_attr.active_mtu, peer[1]));
    attr.ah_attr.is_global = 1;
    attr.ah_attr.port_num = port;
    attr.ah_attr.grh.dgid.global = {htobe64(peer[2]), htobe64(peer[3])};
    attr.ah_attr.grh.sgid_index = port_.gid.gid_index;
    attr.ah_attr.grh.hop_limit = 64;
    attr.min_rnr_timer = 12;
    // 1.07 s, so that a device that takes it literally also works on a long path.
    attr.timeout = 18;
    attr.retry_cnt = 7;
    attr.rnr_retry = 7;
    move_to(IBV_QPS_INIT, attr, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    move_to(IBV_QPS_RTR, attr,
            IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    move_to(IBV_QPS_RTS, attr,
            IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                IBV_QP_MAX_QP_RD_ATOMIC);
  }

  void post_send(Words message) override {
    ibv_sge sge = describe(message);
    ibv_send_wr request{.sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_SEND};
    ibv_send_wr* bad = nullptr;
    check(ibv_post_send(qp_.get(), &request, &bad), "post a send");
  }

  void post_receive(Words message) override {
    ibv_sge sge = describe(message);
    ibv_recv_wr request{.sg_list = &sge, .num_sge = 1};
    ibv_recv_wr* bad = nullptr;
    check(ibv_post_recv(qp_.get(), &request, &bad), "post a receive");
  }

  // The queue is armed again before it is drained, so no completion goes unannounced.
  pollfd progress() override {
    ibv_cq* cq = nullptr;
    void* cq_context = nullptr;
    if (ibv_get_cq_event(channel_.get(), &cq, &cq_context) == 0) {
      ibv_ack_cq_events(cq, 1);
      check(ibv_req_notify_cq(cq, 0), "ask for completion events");
    }
    std::array<ibv_wc, 32> batch;
    while (const int count = ibv_poll_cq(cq_.get(), batch.size(), batch.data())) {
      if (count < 0) throw Error("cannot poll the completion queue");
      for (const auto& wc : std::span(batch).first(count)) {
        if (wc.status != IBV_WC_SUCCESS) {
          throw Error("message {} failed: {}", completed_, ibv_wc_status_str(wc.status));
        }
        ++completed_;
      }
    }
    return {channel_->fd, POLLIN};
  }

 private:
  ibv_context* context() const { return port_.context.get(); }

  ibv_qp* create_qp() {
    const auto depth = static_cast<std::uint32_t>(depth_);
    ibv_qp_init_attr attr{.send_cq = cq_.get(),
                          .recv_cq = cq_.get(),
                          .cap = {depth, depth, 1, 1, 0},
                          .qp_type = IBV_QPT_RC,
                          .sq_sig_all = 1};
    return ibv_create_qp(pd_.get(), &attr);
  }

  void move_to(ibv_qp_state state, ibv_qp_attr& attr, int mask) {
    attr.qp_state = state;
    check(ibv_modify_qp(qp_.get(), &attr, mask | IBV_QP_STATE), "connect the queue pair");
  }

  ibv_sge describe(Words message) const {
    return {reinterpret_cast<std::uintptr_t>(message.data()),
            static_cast<std::uint32_t>(message.size_bytes()), mr_->lkey};
  }

  Port port_;
  Owned<ibv_pd> pd_;
  Owned<ibv_mr> mr_;
  Owned<ibv_comp_channel> channel_;
  Owned<ibv_cq> cq_;
  Owned<ibv_qp> qp_;
};

}  // namespace

std::unique_ptr<Link> make_verbs_link(Stream& control, const std::string& device, Words memory,
                                      std::size_t depth) {
  auto link = std::make_unique<VerbsLink>(find_port(Address::local_end(control.fd()), device),
                                          memory, depth);
  link->connect(control);
  return link;
}

}  // namespace sdr::perf
