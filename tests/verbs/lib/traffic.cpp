// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "verbs/lib/traffic.h"

#include <algorithm>
#include <stdexcept>

namespace verbs {
namespace {

constexpr std::size_t kBytes = 20 * kKiB;
constexpr std::size_t kDepth = 6;

int try_refill(Traffic::Side& side) {
  if (!side.memory.mr) return EINVAL;
  return side.srq ? try_post_receive(side.srq.get(), side.memory.whole(), 0)
                  : side.qp->try_post_receive({side.memory.whole()});
}

Request next_request(const Traffic::Side& side, const Traffic::Side& peer) {
  const Sges all{side.memory.whole()};
  if (side.posted % 3 == 0) return Request::send(all);
  return side.posted % 3 == 1 ? Request::write(all, peer.memory.remote())
                              : Request::read(all, peer.memory.remote());
}

}  // namespace

Traffic::Side::Side(const Host& host, bool shared)
    : memory(host, kBytes),
      srq(shared ? host.make_srq(kDepth) : nullptr),
      qp(std::in_place, host, QpOptions{.srq = srq.get()}) {}

Traffic::Traffic(const Host& a, const Host& b) : sides{Side(a, false), Side(b, true)} {
  sides[0].qp->connect(*sides[1].qp);
  sides[1].qp->connect(*sides[0].qp);
  for (Side& side : sides)
    for (std::size_t i = 0; i < kDepth; ++i) check(try_refill(side), "posting a receive");
}

void Traffic::reap(Side& side) {
  while (const auto wc = try_completion(side.qp->get()->send_cq)) {
    ++side.completed;
    side.failed |= wc->status != IBV_WC_SUCCESS;
  }
  while (const auto wc = try_completion(side.qp->get()->recv_cq))
    side.failed |= wc->status != IBV_WC_SUCCESS || try_refill(side) != 0;
}

void Traffic::step() {
  for (std::size_t i = 0; i < sides.size(); ++i) {
    Side& side = sides[i];
    reap(side);
    while (!side.failed && side.posted - side.completed < kDepth) {
      side.failed = side.qp->try_post(next_request(side, sides[1 - i])) != 0;
      side.posted += !side.failed;
    }
  }
}

void Traffic::run_briefly() {
  const std::size_t goal = std::max(sides[0].completed, sides[1].completed) + 2;
  wait_until("traffic", [&] {
    step();
    if (std::ranges::any_of(sides, &Side::failed)) throw std::runtime_error("a request failed");
    return sides[0].completed >= goal && sides[1].completed >= goal;
  });
}

void Traffic::drain(std::size_t side) {
  wait_until("the flush", [&] {
    reap(sides[side]);
    return sides[side].completed == sides[side].posted;
  });
}

}  // namespace verbs
