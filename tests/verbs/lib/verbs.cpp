// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "verbs/lib/verbs.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <random>
#include <stdexcept>
#include <system_error>
#include <thread>

namespace verbs {
namespace {

constexpr std::uint8_t kPort = 1;
constexpr std::uint8_t kReadsInFlight = 16;
constexpr std::uint8_t kAckTimeout = 14;  // 67 ms, which applications hard-code.
constexpr std::uint8_t kRnrTimer = 12;    // 0.64 ms

Owned<ibv_context> open_device(const std::string& name) {
  int count = 0;
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list(
      ibv_get_device_list(&count), ibv_free_device_list);
  for (ibv_device* device : std::span(list.get(), count)) {
    if (name == ibv_get_device_name(device)) return own(ibv_open_device(device), name);
  }
  throw std::runtime_error("there is no RDMA device named " + name);
}

Request make_request(ibv_wr_opcode opcode, Sges sges) {
  return {{.opcode = opcode, .send_flags = IBV_SEND_SIGNALED}, std::move(sges)};
}

Request make_rdma(ibv_wr_opcode opcode, Sges sges, Remote remote) {
  Request request = make_request(opcode, std::move(sges));
  request.wr.wr.rdma = {remote.addr, remote.rkey};
  return request;
}

}  // namespace

void check(int error, std::string_view what) {
  if (error) throw std::system_error(error, std::generic_category(), std::string(what));
}

void pause_briefly() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

void wait_until(std::string_view what, const std::function<bool()>& done,
                std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("gave up waiting for " + std::string(what));
    }
    pause_briefly();
  }
}

Bytes random_bytes(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  Bytes bytes(count + sizeof(std::uint64_t));
  for (std::size_t at = 0; at < count; at += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[at], &word, sizeof(word));
  }
  bytes.resize(count);
  return bytes;
}

Host::Host(const std::string& port) {
  const std::size_t colon = port.rfind(':');
  if (colon == std::string::npos) throw std::runtime_error(port + " is not DEVICE:GID_INDEX");
  gid_index = std::stoi(port.substr(colon + 1));
  context = open_device(port.substr(0, colon));
  pd = own(ibv_alloc_pd(context.get()), "ibv_alloc_pd");
  check(ibv_query_device(context.get(), &limits), "ibv_query_device");
  check(ibv_query_gid(context.get(), kPort, gid_index, &gid) ? errno : 0, "ibv_query_gid");
  check(fcntl(context->async_fd, F_SETFL, O_NONBLOCK) ? errno : 0, "fcntl");
}

ibv_ah_attr Host::route_to(const ibv_gid& peer) const {
  return {.grh = {.dgid = peer, .sgid_index = gid_index, .hop_limit = 64},
          .is_global = 1,
          .port_num = kPort};
}

Owned<ibv_cq> Host::make_cq(int entries, ibv_comp_channel* channel) const {
  return own(ibv_create_cq(context.get(), entries, nullptr, channel, 0), "ibv_create_cq");
}

Owned<ibv_srq> Host::make_srq(std::uint32_t entries, std::uint32_t sges) const {
  ibv_srq_init_attr attr{.attr = {.max_wr = entries, .max_sge = sges}};
  return own(ibv_create_srq(pd.get(), &attr), "ibv_create_srq");
}

std::optional<ibv_async_event> Host::try_event() const {
  ibv_async_event event;
  if (ibv_get_async_event(context.get(), &event)) return std::nullopt;
  ibv_ack_async_event(&event);
  return event;
}

ibv_async_event Host::event() const {
  std::optional<ibv_async_event> event;
  wait_until("an asynchronous event", [&] { return (event = try_event()).has_value(); });
  return *event;
}

Memory::Memory(std::size_t size, int mmap_flags) {
  if (!(mmap_flags & MAP_SHARED)) mmap_flags |= MAP_PRIVATE;
  void* base = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | mmap_flags, -1, 0);
  check(base == MAP_FAILED ? errno : 0, "mmap");
  bytes = {static_cast<std::uint8_t*>(base), size};
}

Memory::~Memory() { munmap(bytes.data(), bytes.size()); }

Buffer::Buffer(const Host& host, std::size_t size, unsigned access, int mmap_flags)
    : Memory(size, mmap_flags),
      mr(own(ibv_reg_mr(host.pd.get(), bytes.data(), size, access), "ibv_reg_mr")) {}

ibv_sge Buffer::sge(std::size_t offset, std::size_t length) const {
  return {reinterpret_cast<std::uintptr_t>(bytes.data()) + offset,
          static_cast<std::uint32_t>(length), mr->lkey};
}

Bytes Buffer::copy(std::size_t offset, std::size_t length) const {
  const auto part = bytes.subspan(offset, length);
  return {part.begin(), part.end()};
}

std::uint64_t Buffer::word(std::size_t offset) const {
  return std::atomic_ref(*reinterpret_cast<std::uint64_t*>(&bytes[offset])).load();
}

void Buffer::randomize(std::uint64_t seed) {
  std::ranges::copy(random_bytes(bytes.size(), seed), bytes.begin());
}

Bytes gather(const Sges& sges) {
  Bytes bytes;
  for (const ibv_sge& sge : sges) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(sge.addr);
    bytes.insert(bytes.end(), first, first + sge.length);
  }
  return bytes;
}

Request Request::send(Sges data) { return make_request(IBV_WR_SEND, std::move(data)); }

Request Request::write(Sges data, Remote to) {
  return make_rdma(IBV_WR_RDMA_WRITE, std::move(data), to);
}

Request Request::read(Sges into, Remote from) {
  return make_rdma(IBV_WR_RDMA_READ, std::move(into), from);
}

Request Request::fetch_add(ibv_sge result, Remote word, std::uint64_t addend) {
  Request request = make_request(IBV_WR_ATOMIC_FETCH_AND_ADD, {result});
  request.wr.wr.atomic = {word.addr, addend, 0, word.rkey};
  return request;
}

Request Request::compare_swap(ibv_sge result, Remote word, std::uint64_t compare,
                              std::uint64_t swap) {
  Request request = make_request(IBV_WR_ATOMIC_CMP_AND_SWP, {result});
  request.wr.wr.atomic = {word.addr, compare, swap, word.rkey};
  return request;
}

Request Request::bind(ibv_mw* window, std::uint32_t rkey, const ibv_mw_bind_info& info) {
  Request request = make_request(IBV_WR_BIND_MW, {});
  request.wr.bind_mw = {window, rkey, info};
  return request;
}

Request Request::invalidate(std::uint32_t rkey) {
  Request request = make_request(IBV_WR_LOCAL_INV, {});
  request.wr.invalidate_rkey = rkey;
  return request;
}

Request& Request::id(std::uint64_t value) {
  wr.wr_id = value;
  return *this;
}

Request& Request::with(unsigned flags) {
  wr.send_flags |= flags;
  return *this;
}

Request& Request::unsignalled() {
  wr.send_flags &= ~IBV_SEND_SIGNALED;
  return *this;
}

Request& Request::immediate(std::uint32_t value) {
  wr.opcode = wr.opcode == IBV_WR_SEND ? IBV_WR_SEND_WITH_IMM : IBV_WR_RDMA_WRITE_WITH_IMM;
  wr.imm_data = htonl(value);
  return *this;
}

Request& Request::invalidating(std::uint32_t rkey) {
  wr.opcode = IBV_WR_SEND_WITH_INV;
  wr.invalidate_rkey = rkey;
  return *this;
}

Request& Request::to(ibv_ah* ah, std::uint32_t qpn, std::uint32_t qkey) {
  wr.wr.ud = {ah, qpn, qkey};
  return *this;
}

std::optional<ibv_wc> try_completion(ibv_cq* cq) {
  ibv_wc wc;
  const int count = ibv_poll_cq(cq, 1, &wc);
  check(count < 0 ? EIO : 0, "ibv_poll_cq");
  return count ? std::optional(wc) : std::nullopt;
}

ibv_wc completion(ibv_cq* cq, std::chrono::seconds patience) {
  std::optional<ibv_wc> wc;
  wait_until(
      "a completion", [&] { return (wc = try_completion(cq)).has_value(); }, patience);
  return *wc;
}

Qp::Qp(const Host& host, const QpOptions& options) : host_(host), options_(options) {
  // The device may round a queue up, to less than twice what was asked for.
  send_cq_ = host.make_cq(2 * options.cap.max_send_wr + 1);
  if (!options.recv_cq) recv_cq_ = host.make_cq(2 * options.cap.max_recv_wr + 1);
  ibv_qp_init_attr_ex attr{.send_cq = send_cq_.get(),
                           .recv_cq = options.recv_cq ? options.recv_cq : recv_cq_.get(),
                           .srq = options.srq,
                           .cap = options.cap,
                           .qp_type = options.type,
                           .sq_sig_all = options.signal_all,
                           .comp_mask = IBV_QP_INIT_ATTR_PD,
                           .pd = options.pd ? options.pd : host.pd.get(),
                           .send_ops_flags = options.send_ops};
  if (options.send_ops) attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
  qp_ = own(ibv_create_qp_ex(host.context.get(), &attr), "ibv_create_qp");
  options_.cap = attr.cap;
}

ibv_qp_state Qp::state() const {
  ibv_qp_attr attr;
  ibv_qp_init_attr init;
  check(ibv_query_qp(get(), &attr, IBV_QP_STATE, &init), "ibv_query_qp");
  return attr.qp_state;
}

void Qp::to_init() {
  ibv_qp_attr attr{.qp_state = IBV_QPS_INIT,
                   .qkey = kQkey,
                   .qp_access_flags = options_.access,
                   .port_num = kPort};
  const int mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
                   (options_.type == IBV_QPT_UD ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
  check(ibv_modify_qp(get(), &attr, mask), "ibv_modify_qp to INIT");
}

void Qp::to_rtr(const ibv_gid& peer, std::uint32_t peer_qpn) {
  ibv_qp_attr attr{.qp_state = IBV_QPS_RTR,
                   .path_mtu = IBV_MTU_1024,
                   .dest_qp_num = peer_qpn,
                   .ah_attr = host_.route_to(peer),
                   .max_dest_rd_atomic = kReadsInFlight,
                   .min_rnr_timer = kRnrTimer};
  attr.ah_attr.grh.traffic_class = options_.traffic_class;
  int mask = IBV_QP_STATE;
  if (options_.type != IBV_QPT_UD) {
    mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
  }
  if (options_.type == IBV_QPT_RC) mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
  check(ibv_modify_qp(get(), &attr, mask), "ibv_modify_qp to RTR");
}

void Qp::to_rts() {
  ibv_qp_attr attr{.qp_state = IBV_QPS_RTS,
                   .max_rd_atomic = kReadsInFlight,
                   .timeout = kAckTimeout,
                   .retry_cnt = 7,
                   .rnr_retry = options_.rnr_retry};
  int mask = IBV_QP_STATE | IBV_QP_SQ_PSN;
  if (options_.type == IBV_QPT_RC) {
    mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
  }
  check(ibv_modify_qp(get(), &attr, mask), "ibv_modify_qp to RTS");
}

void Qp::connect(const Qp& peer) {
  to_init();
  to_rtr(peer);
  to_rts();
}

int Qp::try_move(ibv_qp_state state) {
  ibv_qp_attr attr{.qp_state = state};
  return ibv_modify_qp(get(), &attr, IBV_QP_STATE);
}

int Qp::try_post(Request request) {
  request.wr.sg_list = request.sges.data();
  request.wr.num_sge = static_cast<int>(request.sges.size());
  ibv_send_wr* bad;
  return ibv_post_send(get(), &request.wr, &bad);
}

int Qp::try_post_receive(Sges into, std::uint64_t id) {
  ibv_recv_wr wr{.wr_id = id, .sg_list = into.data(), .num_sge = static_cast<int>(into.size())};
  ibv_recv_wr* bad;
  return ibv_post_recv(get(), &wr, &bad);
}

ibv_wc_status Qp::run(const Request& request) {
  post(request);
  return sent().status;
}

Connection::Connection(const Host& host_a, const Host& host_b, const QpOptions& options_a,
                       const QpOptions& options_b)
    : a(host_a, options_a), b(host_b, options_b) {
  a.connect(b);
  b.connect(a);
}

int try_post_receive(ibv_srq* srq, ibv_sge into, std::uint64_t id) {
  ibv_recv_wr wr{.wr_id = id, .sg_list = &into, .num_sge = 1};
  ibv_recv_wr* bad;
  return ibv_post_srq_recv(srq, &wr, &bad);
}

}  // namespace verbs
