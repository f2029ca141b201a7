// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_hog FLOWS CGROUP: fills QPs at b that belong to CGROUP and post no receives, each on its own
// flow, and prints "sending". At the end of its input it posts them, and every SEND must succeed.
#include <unistd.h>

#include <deque>
#include <fstream>
#include <iostream>

#include "verbs/lib/verbs.h"

namespace {

using namespace verbs;

constexpr unsigned kMessages = 64;

void join(const std::string& cgroup) {
  std::ofstream procs(cgroup + "/cgroup.procs");
  if (!(procs << getpid() << std::flush)) throw std::runtime_error("cannot join " + cgroup);
}

void run(const Host& a, const Host& b, int flows, const std::string& cgroup) {
  const Buffer from(a, 192 * kMiB / kMessages / flows), to(b, from.bytes.size());
  std::deque<Qp> senders, receivers;
  const auto options = [](int flow) {
    return QpOptions{.traffic_class = static_cast<std::uint8_t>(4 * (flow + 1))};
  };
  for (int i = 0; i < flows; ++i) senders.emplace_back(a, options(i));
  join(cgroup);
  for (int i = 0; i < flows; ++i) receivers.emplace_back(b, options(i)).connect(senders[i]);
  join("/sys/fs/cgroup");
  for (int i = 0; i < flows; ++i) {
    senders[i].connect(receivers[i]);
    for (unsigned n = 0; n < kMessages; ++n) senders[i].post(Request::send({from.whole()}));
  }
  std::cout << "sending" << std::endl;
  std::cin.ignore(std::numeric_limits<std::streamsize>::max());

  for (Qp& qp : receivers)
    for (unsigned n = 0; n < kMessages; ++n) qp.post_receive({to.whole()});
  for (const Qp& qp : senders)
    for (unsigned n = 0; n < kMessages; ++n)
      if (const ibv_wc wc = qp.sent(); wc.status)
        throw std::runtime_error(ibv_wc_status_str(wc.status));
}

}  // namespace

int main(int argc, char** argv) try {
  const char *a = std::getenv("VERBS_A"), *b = std::getenv("VERBS_B");
  if (argc != 3 || !a || !b) throw std::runtime_error("needs FLOWS CGROUP, VERBS_A and VERBS_B");
  run(Host(a), Host(b), std::stoi(argv[1]), argv[2]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_hog: " << error.what() << '\n';
  return 1;
}
