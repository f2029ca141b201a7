// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Usage: sdr_incast BYTES TARGET SENDER...
// Has every sender WRITE to the target at once, and prints the microseconds until the last is done.
// Each is a DEVICE:GID_INDEX.
#include <deque>
#include <iostream>

#include "verbs/lib/verbs.h"

namespace verbs {
namespace {

struct Sender {
  Sender(const std::string& port, const Host& target, std::size_t bytes)
      : host(port),
        from(host, bytes),
        to(target, bytes, kAllAccess | IBV_ACCESS_RELAXED_ORDERING),
        link(host, target) {}

  Host host;
  Buffer from;
  Buffer to;
  Connection link;
};

void require_success(ibv_wc_status status) { check(status ? EIO : 0, ibv_wc_status_str(status)); }

std::chrono::microseconds run(std::span<char*> arguments) {
  const Host target(arguments[1]);
  std::deque<Sender> senders;
  for (const char* port : arguments.subspan(2)) {
    Sender& sender = senders.emplace_back(port, target, std::stoull(arguments[0]));
    require_success(sender.link.a.run(Request::write({}, sender.to.remote())));
  }
  const auto start = std::chrono::steady_clock::now();
  for (Sender& sender : senders)
    sender.link.a.post(Request::write({sender.from.whole()}, sender.to.remote()));
  for (const Sender& sender : senders) require_success(sender.link.a.sent().status);
  return duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now() - start);
}

}  // namespace
}  // namespace verbs

int main(int argc, char** argv) try {
  if (argc < 4) throw std::runtime_error("it needs BYTES TARGET SENDER...");
  std::cout << verbs::run({argv + 1, argv + argc}).count() << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_incast: " << error.what() << '\n';
  return 1;
}
