// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_connect: opens rdma_cm connections one after another, sends one message on each, and closes
// it. The client prints two times for each, in milliseconds from the call to connect: until the
// connection was established, and until the message had been acknowledged.
// With --exchanges, the server answers each of so many messages but the last, and then closes.
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>

#include <CLI/CLI.hpp>
#include <deque>
#include <future>
#include <iostream>
#include <thread>

#include "verbs/lib/verbs.h"

namespace {

using Endpoint = std::unique_ptr<rdma_cm_id, decltype(&rdma_destroy_ep)>;
using Clock = std::chrono::steady_clock;

constexpr const char* kPort = "7471";
constexpr std::size_t kMaxServing = 64;
constexpr unsigned kMaxExchanges = 16;

void call(int result, std::string_view what) { verbs::check(result < 0 ? errno : 0, what); }

void require_success(const ibv_wc& wc) {
  if (wc.status != IBV_WC_SUCCESS) throw std::runtime_error(ibv_wc_status_str(wc.status));
}

Endpoint make_endpoint(const std::string& address, int flags) {
  const rdma_addrinfo hints{.ai_flags = flags, .ai_port_space = RDMA_PS_TCP};
  rdma_addrinfo* info;
  if (rdma_getaddrinfo(address.c_str(), kPort, &hints, &info)) {
    throw std::runtime_error("cannot resolve " + address);
  }
  const std::unique_ptr<rdma_addrinfo, decltype(&rdma_freeaddrinfo)> owner(info, rdma_freeaddrinfo);
  ibv_qp_init_attr attr{
      .cap = {kMaxExchanges, kMaxExchanges, 1, 1}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
  rdma_cm_id* id;
  call(rdma_create_ep(&id, info, nullptr, &attr), "rdma_create_ep");
  return {id, rdma_destroy_ep};
}

// Polls, since only a quick answer makes the device hold its report back for it.
void exchange(const Endpoint& endpoint, unsigned count, bool server) {
  const auto next = [](ibv_cq* cq) {
    std::optional<ibv_wc> wc;
    while (!(wc = verbs::try_completion(cq))) std::this_thread::yield();
    require_success(*wc);
  };
  for (unsigned i = 1; i < count; ++i) {
    call(rdma_post_sendv(endpoint.get(), nullptr, nullptr, 0, 0), "rdma_post_sendv");
    next(endpoint->recv_cq);
  }
  if (server) {
    call(rdma_disconnect(endpoint.get()), "rdma_disconnect");
    return;
  }
  // The server's farewell makes the client flush whatever has not completed.
  call(rdma_post_sendv(endpoint.get(), nullptr, nullptr, 0, 0), "rdma_post_sendv");
  rdma_cm_event* disconnected;
  call(rdma_get_cm_event(endpoint->channel, &disconnected), "rdma_get_cm_event");
  rdma_ack_cm_event(disconnected);
  call(rdma_disconnect(endpoint.get()), "rdma_disconnect");
  for (unsigned i = 0; i < count; ++i) next(endpoint->send_cq);
}

void post_receives(const Endpoint& endpoint, unsigned count) {
  for (unsigned i = 0; i < count; ++i)
    call(rdma_post_recvv(endpoint.get(), nullptr, nullptr, 0), "rdma_post_recvv");
}

void serve_one(Endpoint endpoint, unsigned exchanges) {
  post_receives(endpoint, std::max(exchanges, 1U));
  call(rdma_accept(endpoint.get(), nullptr), "rdma_accept");
  ibv_wc wc;
  call(rdma_get_recv_comp(endpoint.get(), &wc), "rdma_get_recv_comp");
  require_success(wc);
  if (exchanges) return exchange(endpoint, exchanges, true);
  // If the handshake's last datagram was lost, accepting may have ended with this event already.
  if (endpoint->event && endpoint->event->event == RDMA_CM_EVENT_DISCONNECTED) return;
  rdma_cm_event* disconnected;
  call(rdma_get_cm_event(endpoint->channel, &disconnected), "rdma_get_cm_event");
  rdma_ack_cm_event(disconnected);
}

// Each connection has a thread, so that a slow close does not delay the next one.
void serve(const std::string& address, unsigned count, unsigned exchanges) {
  const Endpoint listener = make_endpoint(address, RAI_PASSIVE);
  call(rdma_listen(listener.get(), kMaxServing), "rdma_listen");
  std::deque<std::future<void>> serving;
  for (unsigned i = 0; i < count; ++i) {
    rdma_cm_id* id;
    call(rdma_get_request(listener.get(), &id), "rdma_get_request");
    serving.push_back(
        std::async(std::launch::async, serve_one, Endpoint(id, rdma_destroy_ep), exchanges));
    if (serving.size() < kMaxServing) continue;
    serving.front().get();
    serving.pop_front();
  }
  for (auto& connection : serving) connection.get();
}

void connect_once(const std::string& address, unsigned exchanges) {
  const Endpoint endpoint = make_endpoint(address, 0);
  post_receives(endpoint, exchanges);
  const auto start = Clock::now();
  const auto elapsed_ms = [&] {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
  };
  call(rdma_connect(endpoint.get(), nullptr), "rdma_connect");
  if (exchanges) return exchange(endpoint, exchanges, false);
  const double established_ms = elapsed_ms();
  call(rdma_post_sendv(endpoint.get(), nullptr, nullptr, 0, 0), "rdma_post_sendv");
  ibv_wc wc;
  call(rdma_get_send_comp(endpoint.get(), &wc), "rdma_get_send_comp");
  require_success(wc);
  std::cout << established_ms << ' ' << elapsed_ms() << '\n';
  call(rdma_disconnect(endpoint.get()), "rdma_disconnect");
}

}  // namespace

int main(int argc, char** argv) try {
  std::string address;
  unsigned count = 1, exchanges = 0;
  bool listen = false;
  CLI::App app("Opens and closes rdma_cm connections, and prints how long each took to come up.");
  app.add_option("address", address, "The server's")->required();
  app.add_option("--count", count, "Connections");
  app.add_option("--exchanges", exchanges, "Messages on each")->check(CLI::Range(kMaxExchanges));
  app.add_flag("--listen", listen, "Be the server");
  CLI11_PARSE(app, argc, argv);
  if (listen) {
    serve(address, count, exchanges);
  } else {
    for (unsigned i = 0; i < count; ++i) connect_once(address, exchanges);
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_connect: " << error.what() << '\n';
  return 1;
}
