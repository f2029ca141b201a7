// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_rounds prints three figures for the ports VERBS_A and VERBS_B: WRITEs a second, the same with
// a window bound and invalidated after each, and the milliseconds from a peer QP's reset to the
// error.
#include <iostream>

#include "verbs/lib/verbs.h"

namespace verbs {
namespace {

using Clock = std::chrono::steady_clock;

constexpr unsigned kDepth = 96, kWrites = 10 * kDepth;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void require(ibv_wc_status status, ibv_wc_status wanted = IBV_WC_SUCCESS) {
  check(status == wanted ? 0 : EIO, ibv_wc_status_str(status));
}

void run(const Host& a, const Host& b) {
  const Buffer from(a, 64), to(b, 64);
  const auto window = own(ibv_alloc_mw(a.pd.get(), IBV_MW_TYPE_2), "ibv_alloc_mw");
  const ibv_mw_bind_info range{from.mr.get(), from.whole().addr, 64, IBV_ACCESS_REMOTE_READ};
  const Request write = Request::write({from.whole()}, to.remote());
  Connection link(a, b, {.cap = {4 * kDepth, 1, 1, 1}});
  require(link.a.run(write));

  for (const bool invalidating : {false, true}) {
    const auto start = Clock::now();
    for (unsigned i = 0; i < kWrites + kDepth; ++i) {
      if (i >= kDepth) require(link.a.sent().status);
      if (i >= kWrites) continue;
      link.a.post(write);
      if (!invalidating) continue;
      window->rkey = ibv_inc_rkey(window->rkey);
      link.a.post(Request::bind(window.get(), window->rkey, range).unsignalled());
      link.a.post(Request::invalidate(window->rkey).unsignalled());
    }
    std::cout << kWrites / seconds_since(start) << ' ';
  }

  const auto start = Clock::now();
  link.b.move(IBV_QPS_RESET);
  require(link.a.run(write), IBV_WC_RETRY_EXC_ERR);
  std::cout << 1000 * seconds_since(start) << '\n';
}

}  // namespace
}  // namespace verbs

int main() try {
  const char *a = std::getenv("VERBS_A"), *b = std::getenv("VERBS_B");
  if (!a || !b) throw std::runtime_error("it needs VERBS_A and VERBS_B");
  verbs::run(verbs::Host(a), verbs::Host(b));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_rounds: " << error.what() << '\n';
  return 1;
}
