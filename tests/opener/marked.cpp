// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_marked: sends each kind of traffic from host a to host b, with bytes that a capture can be
// searched for. It prints a line "KIND HEX" for each, and then "sent". It keeps its QPs ready to
// receive until its input ends, and fails if anything has reached them by then.
#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "verbs/lib/verbs.h"

namespace {

using namespace verbs;

constexpr std::size_t kMarkerBytes = 16, kMessageBytes = 16 * kKiB, kDatagramBytes = 256;
constexpr std::uint32_t kMulticastQpn = 0xffffff;

void require(bool condition, const std::string& complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

void call(int result, std::string_view what) { check(result < 0 ? errno : 0, what); }

Bytes marker(std::string_view kind) {
  Bytes bytes = random_bytes(kMarkerBytes, std::hash<std::string_view>{}(kind));
  fmt::print("{} {:02X}\n", kind, fmt::join(bytes, ""));
  return bytes;
}

std::uint64_t marker_word(std::string_view kind) {
  const std::uint64_t word = std::hash<std::string_view>{}(kind);
  fmt::print("{} {:016X}\n", kind, word);
  return word;
}

class Transfers {
 public:
  Transfers(const std::string& port_a, const std::string& port_b) : a_(port_a), b_(port_b) {}

  void send() {
    send_reliably();
    deliver(uc_, Request::send({marked(local_, "uc_send")}));
    run(uc_, Request::write({marked(local_, "uc_write")}, remote_.remote()));
    deliver(uc_, Request::send({}));
    send_datagram("ud", b_.gid, ud_.b.number());

    ibv_gid group;
    const bool ipv4 = b_.gid.global.subnet_prefix == 0;
    inet_pton(AF_INET6, ipv4 ? "::ffff:239.1.2.3" : "ff0e::123", group.raw);
    check(ibv_attach_mcast(ud_.b.get(), &group, 0), "ibv_attach_mcast");
    send_datagram("multicast", group, kMulticastQpn);

    for (Buffer* buffer : {&local_, &remote_}) std::ranges::fill(buffer->bytes, 0);
    for (Connection* link : {&rc_, &uc_, &ud_}) link->b.post_receive({remote_.whole()});
  }

  void require_undisturbed() const {
    for (const Buffer* buffer : {&local_, &remote_}) {
      require(buffer->copy() == Bytes(kMessageBytes), "memory was written");
    }
    for (const Qp* qp : {&rc_.a, &rc_.b, &uc_.a, &uc_.b, &ud_.a, &ud_.b}) {
      require(qp->state() == IBV_QPS_RTS, "a QP has ended");
      require(!try_completion(qp->get()->recv_cq), "a message was delivered");
    }
  }

 private:
  static ibv_sge marked(Buffer& buffer, std::string_view kind, std::size_t size = kMessageBytes) {
    const Bytes bytes = marker(kind);
    for (std::size_t i = 0; i < size; ++i) buffer.bytes[i] = bytes[i % bytes.size()];
    return buffer.sge(0, size);
  }

  static void run(Connection& link, const Request& request) {
    require(link.a.run(request) == IBV_WC_SUCCESS, "a request failed");
  }

  void deliver(Connection& link, const Request& request) {
    link.b.post_receive({remote_.whole()});
    run(link, request);
    require(link.b.received().status == IBV_WC_SUCCESS, "a receive failed");
  }

  void send_reliably() {
    const Remote target = remote_.remote();
    // A key's four bytes alone could be in a header by chance, so the next field goes with them.
    constexpr std::uint32_t kImmediate = 0xcafef00d;
    fmt::print("remote_key {:08X}{:08X}\n", target.rkey, kImmediate);
    fmt::print("remote_address {:016X}\n", target.addr);
    deliver(rc_, Request::write({marked(local_, "write")}, target).immediate(kImmediate));
    deliver(rc_, Request::send({marked(local_, "send")}));
    marked(remote_, "read");
    run(rc_, Request::read({local_.whole()}, target));
    run(rc_, Request::fetch_add(local_.sge(0, 8), target, marker_word("fetch_add")));
    run(rc_, Request::compare_swap(local_.sge(0, 8), target, 0, marker_word("compare_swap")));
  }

  void send_datagram(std::string_view kind, const ibv_gid& gid, std::uint32_t qpn) {
    ibv_ah_attr route = a_.route_to(gid);
    const auto ah = own(ibv_create_ah(a_.pd.get(), &route), "ibv_create_ah");
    deliver(ud_, Request::send({marked(local_, kind, kDatagramBytes)}).to(ah.get(), qpn));
  }

  const Host a_, b_;
  Buffer local_{a_, kMessageBytes}, remote_{b_, kMessageBytes};
  Connection rc_{a_, b_}, uc_{a_, b_, {.type = IBV_QPT_UC}}, ud_{a_, b_, {.type = IBV_QPT_UD}};
};

// A request to connect and its rejection, each with private data. The ids last as long as the
// process.
class Handshake {
 public:
  void send(const char* namespace_b, const char* address_b) {
    rdma_addrinfo* info;
    const rdma_addrinfo hints{.ai_port_space = RDMA_PS_TCP};
    require(!rdma_getaddrinfo(address_b, "7471", &hints, &info), "b's address is none");
    rdma_cm_id* client = make_id();
    call(setns(open(namespace_b, O_RDONLY | O_CLOEXEC), CLONE_NEWNET), namespace_b);
    rdma_cm_id* listener = make_id();
    call(rdma_bind_addr(listener, info->ai_dst_addr), "rdma_bind_addr");
    call(rdma_listen(listener, 1), "rdma_listen");

    call(rdma_resolve_addr(client, nullptr, info->ai_dst_addr, kPatienceMs), "rdma_resolve_addr");
    rdma_freeaddrinfo(info);
    await(RDMA_CM_EVENT_ADDR_RESOLVED);
    call(rdma_resolve_route(client, kPatienceMs), "rdma_resolve_route");
    await(RDMA_CM_EVENT_ROUTE_RESOLVED);
    const Bytes request = marker("cm_request"), answer = marker("cm_answer");
    rdma_conn_param parameters{
        .private_data = request.data(), .private_data_len = kMarkerBytes, .qp_num = 2};
    call(rdma_connect(client, &parameters), "rdma_connect");
    rdma_cm_id* server = await(RDMA_CM_EVENT_CONNECT_REQUEST);
    call(rdma_reject(server, answer.data(), kMarkerBytes), "rdma_reject");
    await(RDMA_CM_EVENT_REJECTED);
    rdma_destroy_id(server);
  }

  void require_undisturbed() const {
    require(!has_event(0), "the connection manager had an event");
  }

 private:
  static constexpr int kPatienceMs = std::chrono::milliseconds(kPatience).count();

  rdma_cm_id* make_id() const {
    rdma_cm_id* id = nullptr;
    call(channel_ ? rdma_create_id(channel_, &id, nullptr, RDMA_PS_TCP) : -1, "rdma_create_id");
    return id;
  }

  bool has_event(int timeout_ms) const {
    pollfd waiting{.fd = channel_->fd, .events = POLLIN};
    return poll(&waiting, 1, timeout_ms) > 0;
  }

  rdma_cm_id* await(rdma_cm_event_type type) const {
    rdma_cm_event* event = nullptr;
    require(has_event(kPatienceMs) && !rdma_get_cm_event(channel_, &event) && event->event == type,
            fmt::format("{} did not come next", rdma_event_str(type)));
    rdma_cm_id* id = event->id;
    rdma_ack_cm_event(event);
    return id;
  }

  rdma_event_channel* const channel_ = rdma_create_event_channel();
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) {
    std::cerr << "Usage: sdr_marked DEVICE_A:GID_INDEX DEVICE_B:GID_INDEX NAMESPACE_B ADDRESS_B\n";
    return 2;
  }
  Transfers transfers(argv[1], argv[2]);
  Handshake handshake;
  transfers.send();
  handshake.send(argv[3], argv[4]);
  std::cout << "sent" << std::endl;
  for (std::string line; std::getline(std::cin, line);) continue;
  transfers.require_undisturbed();
  handshake.require_undisturbed();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_marked: " << error.what() << '\n';
  return 1;
}
