// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "rdma_perf/link.h"

#include "common/error.h"

namespace sdr::perf {

using namespace std::chrono_literals;

Connection Connection::dial(const Address& peer, const Options& options, const std::string& test,
                            Words memory, std::size_t depth) {
  Stream control = Stream::connect(peer, options);
  control.agree(test);
  auto link = options.tcp ? make_tcp_link(Stream::connect(peer, options), depth)
                          : make_verbs_link(control, options.device, memory, depth);
  return {std::move(control), std::move(link)};
}

Connection Connection::accept(Listener& listener, const Options& options, const std::string& test,
                              Words memory, std::size_t depth) {
  Stream control = listener.accept();
  control.agree(test);
  auto link = options.tcp ? make_tcp_link(listener.accept(), depth)
                          : make_verbs_link(control, options.device, memory, depth);
  return {std::move(control), std::move(link)};
}

bool drive(std::initializer_list<Connection*> connections, Clock::time_point deadline,
           const std::function<bool()>& done) {
  std::vector<pollfd> waits;
  for (;;) {
    waits.clear();
    for (auto* connection : connections) {
      waits.push_back(connection->link->progress());
      waits.push_back({connection->control.fd(), POLLRDHUP});
    }
    if (done()) return true;
    const Duration left = deadline - Clock::now();
    if (left <= 0s) return false;
    const timespec limit{left / 1s, (left % 1s).count()};
    if (ppoll(waits.data(), waits.size(), &limit, nullptr) < 0 && errno != EINTR) {
      throw system_error("wait for the other end");
    }
    for (const auto& wait : waits) {
      if (wait.events == POLLRDHUP && wait.revents) throw Error("the other end has gone");
    }
  }
}

std::string transport_name(const Options& options) {
  if (!options.tcp) return "verbs";
  return options.congestion.empty() ? "tcp" : "tcp " + options.congestion;
}

}  // namespace sdr::perf
