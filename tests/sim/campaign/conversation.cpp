// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/campaign/conversation.h"

#include <fmt/format.h>
#include <algorithm>

#include "sim/contents.h"

namespace sdr::sim {
namespace {

constexpr std::uint32_t kNoSuchKey = 0xdead00;
constexpr std::uint32_t kLargestInline = 512;
// Twice the deadline for a silent peer.
constexpr Time kSilenceMemory = 60s;

bool takes_receive(const SendRequest& request) {
  return request.op == SDR_OP_SEND || (request.op == SDR_OP_WRITE && request.flags & SDR_WR_IMM);
}

std::uint32_t length_of(const SendRequest& request) {
  std::uint32_t length = 0;
  for (const sdr_sge& sge : request.local) length += sge.length;
  return length;
}

}  // namespace

Conversation::Conversation(Simulator& sim, Random& random, Weather& weather, Tally& tally,
                           std::array<Host*, 2> hosts, const std::vector<Shared>& shared)
    : sim_(sim),
      random_(random),
      weather_(weather),
      tally_(tally),
      reliable_(random.chance(0.85)),
      prompt_(random.chance(0.5)),
      largest_(random.chance(0.04) ? kLargestMessage : random.pick({256, 4096, 20000, 65536})) {
  const bool sharing = random_.chance(0.25);
  const std::uint8_t tclass = random_.chance(0.1) ? 32 : 0;
  for (std::size_t i = 0; i < ends_.size(); ++i) {
    End& end = ends_[i];
    Host& host = *hosts[i];
    QpOptions options{.reliable = reliable_, .tclass = tclass};
    if (random_.chance(0.3)) options.account = shared[host.number()].account;
    if (sharing) {
      end.shared = &shared[host.number()];
      options.srq = end.shared->srq;
    } else if (prompt_) {
      options.attr.rnr_retry = random_.below(3);
    }
    options.attr.coding = random_.pick(
        {SDR_CODING_AUTO, SDR_CODING_AUTO, SDR_CODING_AUTO, SDR_CODING_ALWAYS, SDR_CODING_NEVER});
    end.qp = &host.add_qp(options);
    end.qp->on_send = [this, &end](const Completion& completion) { sent(end, completion); };
    end.qp->on_recv = [this, &end](const Completion& completion) { received(end, completion); };

    const auto region = [&](bool relaxed, bool fast = false) {
      Region& made = host.add_region(largest_ + largest_ / 2, {.relaxed = relaxed, .fast = fast});
      fill_pattern(made.bytes, random_.next() >> 1);
      return &made;
    };
    end.strict = region(false);
    end.relaxed = region(true);
    end.local = region(random_.chance(0.5));
    end.window = region(random_.chance(0.5));
    end.local_window = region(false, true);
    end.alias = &host.add_alias(*end.local);
  }
  reconnect();
}

// The action lapses if a new life begins first.
void Conversation::later(Time delay, std::function<void()> action) {
  ++pending_actions_;
  sim_.after(delay, [this, life = life_, action = std::move(action)] {
    --pending_actions_;
    if (life == life_) action();
  });
}

Time Conversation::moment() {
  return random_.chance(0.3) ? Time{}
                             : from_seconds(seconds(weather_.rtt()) * random_.log_uniform(0.01, 3));
}

void Conversation::reset(End& end) {
  end.qp->reset();
  end.connected = false;
  end.peer_window_valid = end.local_window_valid = true;
  for (Region* region : {end.strict, end.relaxed, end.local, end.window, end.local_window})
    region->valid = true;
  end.receives_due = end.receives_done = 0;
  end.late_receives.clear();
  end.takers.clear();
  end.hangs_up = false;
  end.delivered_before = 0;
}

// If the two ends had not paired yet, the peer's SENDs still come, and need their receives.
void Conversation::reset_alone(End& end) {
  const std::uint64_t owed = end.shared ? 0 : end.receives_due - end.receives_done;
  disturbed_ = true;
  reset(end);
  for (std::uint64_t i = 0; i < owed; ++i) supply_receive(end, largest_);
}

void Conversation::connect(End& end) {
  // It may have failed since this was planned, and verbs allow no way out of that but a reset.
  if (end.qp->failed()) return;
  sdr_qp_attr attr = end.qp->options().attr;
  attr.sending = true;
  end.qp->configure(attr);
  const Qp& peer = *peer_of(end).qp;
  end.connected = end.qp->connect(peer.host(), peer.qpn());
  if (!end.connected) later(1ms, [this, &end] { connect(end); });
}

// The numbers stay the same, and packets of the last life may still be under way.
void Conversation::reconnect() {
  ++life_;
  ++tally_.connections;
  disturbed_ = false;
  mistake_.reset();
  for (End& end : ends_) {
    reset(end);
    later(moment(), [this, &end] { connect(end); });
  }
}

void Conversation::mend() {
  if (disturbed_ || mistake_) reconnect();
}

void Conversation::host_restarted(const Host& host) {
  for (End& end : ends_)
    if (&end.qp->host() == &host) {
      reset_alone(end);
      peer_of(end).delivered_before = 0;
    }
}

// Its peer holds its requests, and posts their receives only long after.
void Conversation::fail_unheard(End& end) {
  const Time wait = 2 * weather_.rtt() + moment();
  const Time stall = wait + from_seconds(random_.log_uniform(1, 30));
  peer_of(end).stalled_until = sim_.now() + stall;
  for (int i = 0; i < 3; ++i) post(end);
  later(wait, [this, &end, stall] {
    weather_.cut(stall, true);
    disturbed_ = true;
    end.qp->fail();
  });
}

// Its data and its first notice are lost, and the path is back in time for the parity.
void Conversation::fail_before_parity(End& end) {
  const Time gap = from_seconds(seconds(weather_.rtt()) * random_.log_uniform(1e-4, 0.1));
  end.qp->host().lock_code(SDR_CODE_MDS, 16, 8);
  weather_.cut(gap, true);
  post(end);
  later(gap / 2, [this, &end] {
    disturbed_ = true;
    end.qp->fail();
  });
}

void Conversation::disturb() {
  End& end = any_end();
  if (!end.connected) return;
  switch (random_.below(10)) {
    case 0:
      reconnect();
      break;
    case 1:
      disturbed_ = true;
      end.qp->fail();
      break;
    case 2:
      // The peer is left with a partner that is gone, or that has begun a new life alone.
      reset_alone(end);
      if (random_.chance(0.5)) connect(end);
      break;
    case 3:
      disturbed_ = true;
      random_.pick({end.strict, end.relaxed, end.local})->valid = false;
      sim_.after(moment(),
                 [&end] { end.strict->valid = end.relaxed->valid = end.local->valid = true; });
      break;
    case 4:
      end.hangs_up = reliable_;
      break;
    case 5:
      end.stalled_until = sim_.now() + from_seconds(random_.log_uniform(0.01, 60));
      break;
    case 6:
      fail_unheard(end);
      break;
    case 7:
      fail_before_parity(end);
      break;
    default: {
      sdr_qp_attr attr = end.qp->options().attr;
      attr.sending = false;
      end.qp->configure(attr);
      attr.sending = true;
      later(moment(), [&end, attr] { end.qp->configure(attr); });
    }
  }
}

std::uint32_t Conversation::draw_size() {
  if (random_.chance(0.05)) return 0;
  const auto size = static_cast<std::uint32_t>(random_.log_uniform(1, largest_));
  // Sizes at the cuts, and large ones, have cases of their own.
  return random_.pick({size, size, size / 64 * 64, largest_ - size});
}

sdr_sge Conversation::draw_range(const Region& region, std::uint32_t size) {
  return region.sge(random_.chance(0.3) ? 0 : random_.between(0, region.size - size), size);
}

// Entries follow each other, so that they overlap only those of other requests.
std::vector<sdr_sge> Conversation::scatter(const Region& region, std::uint32_t size) {
  std::vector<sdr_sge> sges{draw_range(region, size)};
  for (auto cuts = random_.pick({0, 0, 0, 1, 3, SDR_MAX_SGE - 1}); cuts > 0; --cuts) {
    sdr_sge& whole = sges[random_.below(sges.size())];
    const std::uint32_t kept = random_.between(0, whole.length);
    const sdr_sge rest{whole.addr + kept, whole.length - kept, whole.key};
    whole.length = kept;
    sges.push_back(rest);
  }
  return sges;
}

void Conversation::draw_transfer(End& end, SendRequest& request) {
  const End& peer = peer_of(end);
  const std::uint32_t size = request.op <= SDR_OP_READ ? draw_size() : sizeof(std::uint64_t);
  const bool via_window = end.local_window_valid && random_.chance(0.1);
  const Region& local = via_window ? *end.local_window : *end.local;
  const Region* remote = random_.pick({peer.strict, peer.relaxed, peer.window});
  if (remote == peer.window && !end.peer_window_valid) remote = peer.strict;
  request.remote = draw_range(*remote, size);

  if (request.op > SDR_OP_READ) {
    request.remote.addr &= ~std::uint64_t{7};
    request.operand = random_.below(3);
    request.swap = random_.below(3);
    if (request.op != SDR_OP_ATOMIC_WRITE) request.local = {draw_range(local, size)};
    return;
  }
  const bool via_alias = request.op == SDR_OP_READ && random_.chance(0.2);
  request.local = scatter(via_alias ? *end.alias : local, size);
  if (request.op == SDR_OP_READ) return;
  request.inlined = size > 0 && size <= kLargestInline && random_.chance(0.3);
  if (request.op == SDR_OP_SEND && reliable_ && random_.chance(0.05)) {
    request.flags |= SDR_WR_INVALIDATE;
    request.imm = peer.window->key;
    end.peer_window_valid = false;
  } else if (random_.chance(0.3)) {
    request.flags |= SDR_WR_IMM;
    request.imm = random_.next();
  }
  if (takes_receive(request) && random_.chance(0.2)) request.flags |= SDR_WR_SOLICITED;
}

SendRequest Conversation::draw_request(End& end) {
  SendRequest request{.id = next_id_++, .op = random_.pick({SDR_OP_SEND, SDR_OP_WRITE})};
  request.flags = random_.chance(0.8) ? SDR_WR_SIGNALED : 0;
  if (reliable_ && random_.chance(0.05)) request.flags |= SDR_WR_FENCE;
  if (reliable_ && random_.chance(0.4))
    request.op = random_.pick({SDR_OP_READ, SDR_OP_READ, SDR_OP_READ, SDR_OP_READ, SDR_OP_CMP_SWAP,
                               SDR_OP_FETCH_ADD, SDR_OP_ATOMIC_WRITE, SDR_OP_FLUSH, SDR_OP_LOCAL});

  if (request.op == SDR_OP_LOCAL) {
    request.op = end.local_window_valid ? SDR_OP_LOCAL_INV : SDR_OP_LOCAL;
    request.remote.key = end.local_window->key;
    end.local_window_valid = !end.local_window_valid;
  } else if (request.op == SDR_OP_FLUSH) {
    request.remote = draw_range(*peer_of(end).strict, random_.between(1, largest_));
    request.imm = random_.pick(
        {SDR_FLUSH_GLOBAL, SDR_FLUSH_PERSISTENT, SDR_FLUSH_GLOBAL | SDR_FLUSH_WHOLE_REGION});
  } else {
    draw_transfer(end, request);
  }
  return request;
}

// Makes the request wrong if it can, and returns the status that it must then end with.
sdr_status Conversation::spoil(End& end, SendRequest& request) {
  const End& peer = peer_of(end);
  const std::uint32_t size = length_of(request);
  if (size == 0 || request.op > SDR_OP_FETCH_ADD) return request.status = SDR_LOC_QP_OP_ERR;
  if (!request.inlined && random_.chance(0.25)) {
    std::ranges::max_element(request.local, {}, &sdr_sge::length)->key = kNoSuchKey;
    return SDR_LOC_PROT_ERR;
  }
  if (request.op == SDR_OP_SEND) {
    if (!reliable_ || peer.shared) return SDR_OK;
    const bool impatient = end.qp->options().attr.rnr_retry < 7;
    return impatient && random_.chance(0.5) ? SDR_RNR_RETRY_EXC_ERR : SDR_REM_INV_REQ_ERR;
  }
  if (request.op > SDR_OP_READ && random_.chance(0.3)) {
    ++request.remote.addr;
    return SDR_REM_INV_REQ_ERR;
  }

  if (!end.peer_window_valid)
    request.remote = peer.window->sge(0, size);
  else if (random_.chance(0.5))
    request.remote.key = kNoSuchKey;
  else  // Only the end lies outside.
    request.remote = peer.relaxed->sge((peer.relaxed->size - size) / 8 * 8 + 8, size);
  return reliable_ ? SDR_REM_ACCESS_ERR : SDR_OK;
}

void Conversation::supply_receive(End& end, std::uint32_t size) {
  ++end.receives_due;
  if (const Shared* shared = end.shared) {
    // These outlast a life, as other QPs may have taken this one's share.
    ++pending_actions_;
    sim_.after(moment(), [this, shared] {
      --pending_actions_;
      shared->srq->post_recv({.local = scatter(*shared->memory, kLargestMessage)});
    });
    return;
  }
  // A UC receive may get a later message than the one it was meant for.
  RecvRequest request{.local = scatter(*end.local, reliable_ ? size : largest_)};
  if (prompt_) {
    end.qp->post_recv(std::move(request));
    return;
  }
  end.late_receives.push_back(std::move(request));
  later(std::max(moment(), end.stalled_until - sim_.now()), [&end] {
    if (end.late_receives.empty()) return;
    end.qp->post_recv(std::move(end.late_receives.front()));
    end.late_receives.pop_front();
  });
}

void Conversation::post(End& end) {
  SendRequest request = draw_request(end);
  sdr_status status = SDR_OK;
  if (!mistake_ && random_.chance(0.004)) status = spoil(end, request);
  if (status != SDR_OK) {
    request.flags |= SDR_WR_SIGNALED;
    mistake_ = Mistake{&end, request.id, status};
  }

  const bool starving =
      mistake_ && mistake_->by == &end && mistake_->status == SDR_RNR_RETRY_EXC_ERR;
  if (takes_receive(request) && !starving) {
    const std::uint32_t size = request.op == SDR_OP_SEND ? length_of(request) : 0;
    supply_receive(peer_of(end), status == SDR_REM_INV_REQ_ERR ? size - 1
                                 : random_.chance(0.5)         ? size
                                                               : largest_);
  }
  if (takes_receive(request)) end.takers.push_back(request.id);
  ++tally_.requests;
  end.qp->post_send(std::move(request));
}

void Conversation::post_burst() {
  End& end = any_end();
  if (!end.connected) return;
  for (auto count = random_.pick({1, 1, 3, 10, 40}); count > 0; --count) post(end);
  // Memory changes while it is being sent and read.
  for (Region* region : {end.local, end.strict}) {
    const std::size_t size = std::min<std::size_t>(region->size, 2048);
    const std::size_t offset = random_.between(0, region->size - size);
    fill_pattern(std::span(region->bytes).subspan(offset, size), random_.next() >> 1);
  }
}

void Conversation::complain(const End& end, const std::string& what) {
  sim_.violate(fmt::format("host {} QP {}: {}", end.qp->host().number(), end.qp->qpn(), what));
}

void Conversation::sent(End& end, const Completion& completion) {
  const sdr_status status = completion.status;
  tally_.succeeded += status == SDR_OK;
  const Time since = sim_.now() - kSilenceMemory;
  // Nobody waits out an outage for a peer that never answered, or that has refused a request.
  const bool excused = weather_.was_harsh(since) ||
                       ((!end.qp->core().pairing.used || mistake_) && weather_.was_down(since));
  const bool fetch = completion.op >= SDR_OP_READ && completion.op <= SDR_OP_FETCH_ADD;
  if (status == SDR_RETRY_EXC_ERR && completion.id < end.delivered_before && !fetch && !excused)
    complain(end, fmt::format("request {} was delivered, and failed", completion.id));
  if (disturbed_ || (mistake_ && mistake_->by != &end)) return;
  if (status == SDR_RETRY_EXC_ERR && excused) {
    ++tally_.gave_up;
    disturbed_ = true;
    return;
  }

  sdr_status expected = SDR_OK;
  if (mistake_ && completion.id >= mistake_->id) {
    expected = completion.id == mistake_->id ? mistake_->status : SDR_FLUSH_ERR;
    tally_.refused += !std::exchange(mistake_->seen, true);
  }
  if (status != expected)
    complain(end, fmt::format("request {} (op {}) ended with status {}, not {}", completion.id,
                              static_cast<int>(completion.op), static_cast<int>(status),
                              static_cast<int>(expected)));
}

void Conversation::received(End& end, const Completion& completion) {
  end.receives_done += completion.status == SDR_OK;
  if (end.hangs_up && completion.status == SDR_OK && !disturbed_) {
    End& peer = peer_of(end);
    peer.delivered_before = peer.takers.at(end.receives_done - 1) + 1;
    disturbed_ = true;
    end.qp->fail();
  }
  if (completion.status != SDR_OK && !disturbed_ && !mistake_)
    complain(end,
             fmt::format("a receive ended with status {}", static_cast<int>(completion.status)));
}

void Conversation::check_outcome() {
  if (disturbed_) return;
  if (mistake_ && !mistake_->seen) complain(*mistake_->by, "a bad request never completed");
  for (const End& end : ends_) {
    if (!mistake_ && end.qp->failed()) complain(end, "it is in error for no reason");
    if (!mistake_ && reliable_ && end.receives_done != end.receives_due)
      complain(end,
               fmt::format("{} receives completed, not {}", end.receives_done, end.receives_due));
  }
}

}  // namespace sdr::sim
