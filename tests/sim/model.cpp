// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sim/model.h"

#include <fmt/format.h>
#include <algorithm>

#include "sim/qp_driver.h"
#include "sim/state.h"

namespace sdr::sim {
namespace {

// A ticket is a kind, a scatter entry and a salted serial number, from the top bit down.
constexpr int kKindShift = 30, kSgeShift = 25;
constexpr std::uint32_t kSerialMask = (1U << kSgeShift) - 1;
// Each fetch is checked against the latest few that it overlaps, and those against theirs.
constexpr std::size_t kMaxOverlaps = 8;
constexpr std::uint8_t kEndlessRnr = 7;
constexpr std::uint32_t kUnitBytes = 128;
// How long after its sender's end a message may still land, for any reason.
constexpr Time kAfterlife = 5s;
constexpr std::uint32_t kAfterlifeRounds = 32;

bool within(std::uint64_t addr, std::uint64_t len, std::uint64_t base, std::uint64_t size) {
  return addr >= base && len <= size && addr - base <= size - len;
}

std::uint32_t offset_of(const std::vector<sdr_sge>& sges, std::size_t index) {
  std::uint32_t offset = 0;
  for (std::size_t i = 0; i < index; ++i) offset += sges[i].length;
  return offset;
}

bool agrees(const Message& message, const sdr_recv_done& done) {
  constexpr std::uint32_t kCarried = SDR_WR_IMM | SDR_WR_INVALIDATE | SDR_WR_SOLICITED;
  const sdr_wqe& wqe = message.wqe;
  return done.op == wqe.op && done.length == message.length() &&
         done.flags == (wqe.flags & kCarried) &&
         (!(done.flags & (SDR_WR_IMM | SDR_WR_INVALIDATE)) || done.imm == message.sent_imm);
}

}  // namespace

bool Message::leaves_no_trace() const {
  if (is_local()) return true;
  const bool whole_region = wqe.op == SDR_OP_FLUSH && wqe.imm & SDR_FLUSH_WHOLE_REGION;
  return length() == 0 && !takes_receive() && !whole_region;
}

Message* Stream::find(std::uint64_t number) {
  return number - first < messages.size() ? &messages[number - first] : nullptr;
}

void Stream::advance() {
  for (const Message* next; (next = find(oldest)) && (next->executed || next->leaves_no_trace());)
    ++oldest;
  for (; first < std::min(oldest, completed); ++first) messages.pop_front();
}

Model::Model(Simulator& sim, Qp& qp) : sim_(sim), qp_(qp) { reset(); }

void Model::note_pairing() {
  if (qp_.core().pairing.nonce) out_->nonce = qp_.core().pairing.nonce;
}

void Model::end() {
  note_pairing();
  if (!out_->ended) out_->ended = sim_.now();
}

void Model::reset() {
  if (!out_ || out_->end() > 0) out_ = &streams_.emplace_back();
  out_->salt = sim_.random().next();
  out_->nonce = 0;
  out_->ended.reset();
  in_ = nullptr;
  starved_before_ = 0;
  flush_receives();
  fetches_.clear();
}

bool Model::require(bool rule, const Message* message, const char* what) {
  if (rule) return true;
  std::string text = fmt::format("host {} QP {}: {}", qp_.host().number(), qp_.qpn(), what);
  if (message)
    text += fmt::format(" (request {}, id {}, op {}, flags {:#x}, {} bytes)", message->number,
                        message->wqe.id, static_cast<int>(message->wqe.op), message->wqe.flags,
                        message->length());
  sim_.violate(text);
  return false;
}

bool Model::compares() const { return sim_.options().checks == Checks::bytes; }

std::uint32_t Model::ticket(Kind kind, std::uint64_t number, std::uint32_t sge) const {
  return static_cast<std::uint32_t>(kind) << kKindShift | sge << kSgeShift |
         ((out_->salt + number) & kSerialMask);
}

// A responder stays with the first life of its peer that it heard, until it is reset itself.
Stream* Model::incoming() {
  if (in_) return in_;
  if (QpDriver* peer = QpDriver::of(qp_).peer()) {
    peer->model()->note_pairing();
    for (Stream& stream : peer->model()->streams_)
      if (stream.nonce == qp_.core().pairing.peer_nonce) in_ = &stream;
  }
  require(in_, nullptr, "it acts for a peer that never sent anything");
  return in_;
}

// The requester's side.

void Model::offer_request(sdr_wqe& wqe, std::span<sdr_sge> sges) {
  note_pairing();
  const std::uint64_t number = out_->end();
  Message& message = out_->messages.emplace_back(
      Message{number, wqe, {sges.begin(), sges.end()}, {}, out_->barrier});
  for (sdr_sge sge : sges) {
    const Region* region = qp_.host().find_region(sge.key);
    if (region && region->base) sge.addr += region->base->addr - region->addr;
    message.memory.push_back(sge);
  }
  if (message.is_atomic() || (wqe.op == SDR_OP_SEND && wqe.flags & SDR_WR_INVALIDATE))
    out_->barrier = number + 1;
  if (message.takes_receive()) out_->takers.push_back(number);
  out_->rkeys.push_back(wqe.rkey);

  const auto hollow = [&](const sdr_sge& sge) {
    const Region* region = qp_.host().find_region(sge.key);
    return region && region->options.hollow;
  };
  if (wqe.inline_data) {
    std::vector<std::uint8_t> copy(wqe.inline_data, wqe.inline_data + wqe.sgl.length);
    message.contents.capture(0, copy);
  } else if (wqe.op <= SDR_OP_WRITE && std::ranges::all_of(sges, hollow)) {
    message.contents.use_pattern(mix(out_->salt + number) >> 1);
  }

  for (std::size_t i = 0; i < sges.size(); ++i) sges[i].key = ticket(Kind::request, number, i);
  wqe.rkey = ticket(Kind::remote, number, 0);
  // The core compares an invalidated key with those of READs, of which the latest ends last.
  if (wqe.op == SDR_OP_SEND && wqe.flags & SDR_WR_INVALIDATE)
    for (const Message& earlier : out_->messages)
      if (earlier.wqe.op == SDR_OP_READ && earlier.wqe.rkey == message.wqe.imm)
        wqe.imm = ticket(Kind::remote, earlier.number, 0);
  message.sent_imm = wqe.imm;
  out_->advance();
}

void Model::start(Message& message) {
  if (std::exchange(message.started, true) || qp_.failed()) return;
  require(message.number == out_->popped, &message, "a request started out of turn");
  if (message.wqe.status != SDR_OK) return;
  if (message.wqe.flags & SDR_WR_FENCE)
    require(fetches_.empty(), &message, "a fenced request passed a READ or an atomic");
  if (message.is_fetch()) track_fetch(message);
}

void Model::track_fetch(Message& message) {
  for (const sdr_sge& sge : message.memory) {
    auto other = fetches_.lower_bound(sge.addr + sge.length);
    for (std::size_t n = 0; n < kMaxOverlaps && other != fetches_.begin(); ++n) {
      if ((--other)->first + longest_fetch_ <= sge.addr) break;
      message.overlaps.push_back(other->second);
    }
  }
  for (const sdr_sge& sge : message.memory) {
    if (sge.length > 0) fetches_.emplace(sge.addr, message.number);
    longest_fetch_ = std::max(longest_fetch_, sge.length);
  }
}

void Model::fetched(Message& message) {
  for (const sdr_sge& sge : message.memory) {
    const auto [begin, end] = fetches_.equal_range(sge.addr);
    const auto own =
        std::find_if(begin, end, [&](const auto& entry) { return entry.second == message.number; });
    if (own != end) fetches_.erase(own);
  }
}

void Model::pop() {
  start(*out_->find(out_->popped));
  ++out_->popped;
}

void Model::run_local(std::uint32_t key) {
  Message& message = *out_->find(out_->popped);
  start(message);
  require(message.is_local() && !message.executed, &message, "a local operation ran twice");
  if (message.wqe.op == SDR_OP_LOCAL_INV) {
    require(!(message.wqe.flags & SDR_WR_FENCE) || out_->completed == message.number, &message,
            "a fenced invalidation passed a request");
    for (const auto& [addr, number] : fetches_)
      require(std::ranges::count(out_->find(number)->local, key, &sdr_sge::key) == 0, &message,
              "an invalidation passed a request that needs its key");
  }
  message.executed = true;
}

void Model::complete_request(const sdr_send_done& done) {
  if (!require(out_->completed < out_->popped, nullptr, "a completion has no request")) return;
  Message& message = *out_->find(out_->completed);
  const sdr_wqe& wqe = message.wqe;
  require(done.id == wqe.id && done.tag == wqe.tag, &message, "a completion is out of order");
  require(done.signaled == (wqe.flags & SDR_WR_SIGNALED || done.status != SDR_OK), &message,
          "a completion is signalled wrongly");

  if (done.status != SDR_OK) {
    end();
    check_failure(message, done.status);
  } else if (message.is_local()) {
    require(message.executed, &message, "a local operation completed without running");
  } else {
    require(wqe.status == SDR_OK, &message, "a bad request succeeded");
    require(done.length == message.length(), &message, "a completion has the wrong length");
    if (qp_.options().reliable)
      require(out_->oldest > message.number, &message,
              "a request completed before it was in place");
    else if (!qp_.core().pairing.paired)
      message.refused = true;  // UC may send to nobody.
    if (message.is_fetch())
      require(message.placed.bytes() == message.length(), &message,
              "a request completed with a hole in its response");
  }
  ++out_->completed;
  out_->advance();
}

void Model::check_failure(const Message& message, sdr_status status) {
  const bool was_oldest = out_->oldest >= message.number;
  switch (status) {
    case SDR_FLUSH_ERR:
      require(qp_.failed(), &message, "a QP that works flushed a request");
      break;
    case SDR_RNR_RETRY_EXC_ERR:
      require(message.starved && qp_.options().attr.rnr_retry != kEndlessRnr, &message,
              "RNR without cause");
      [[fallthrough]];
    case SDR_REM_INV_REQ_ERR:
    case SDR_REM_ACCESS_ERR:
    case SDR_REM_OP_ERR:
      require(was_oldest, &message, "an error was decided for a message that was not the oldest");
      break;
    default:
      break;
  }
}

// The responder's side.

bool Model::may_skip(const Message& message) const {
  return !qp_.options().reliable &&
         (message.refused || (message.takes_receive() && message.number < starved_before_) ||
          (message.wqe.op == SDR_OP_WRITE &&
           !(qp_.options().attr.access & SDR_ACCESS_REMOTE_WRITE)));
}

// Whether every earlier message is done, or may have been skipped.
bool Model::take_turn(Message& message) {
  while (in_->oldest < message.number && may_skip(*in_->find(in_->oldest))) {
    in_->find(in_->oldest)->executed = true;
    std::erase(in_->takers, in_->oldest);
    in_->advance();
  }
  return in_->oldest == message.number ||
         (message.wqe.op <= SDR_OP_WRITE && only_relaxed_reads_before(message.number));
}

// Whether a SEND or a WRITE may pass all that is not done before message `end`.
bool Model::only_relaxed_reads_before(std::uint64_t end) {
  for (std::uint64_t number = in_->oldest; number < end; ++number) {
    const Message& message = *in_->find(number);
    const Region* region = qp_.host().find_region(message.wqe.rkey);
    const bool relaxed_read = message.wqe.op == SDR_OP_READ && region && region->options.relaxed;
    if (!message.executed && !message.leaves_no_trace() && !relaxed_read) return false;
  }
  return true;
}

// The message may be gone afterwards.
void Model::execute(Message& message) {
  message.executed = true;
  in_->advance();
}

Message* Model::taker(std::uint32_t ahead) {
  const Stream* in = incoming();
  if (!in || !require(ahead < in->takers.size(), nullptr, "a receive is used by no message"))
    return nullptr;
  return in_->find(in->takers[ahead]);
}

void Model::offer_receive(std::uint32_t ahead, bool oldest, std::span<sdr_sge> sges) {
  if (oldest && qp_.options().reliable)
    if (Message* message = taker(0))
      require(ahead == 0 && take_turn(*message), message, "a later message asked as the oldest");
  receives_.resize(std::max<std::size_t>(receives_.size(), ahead + 1));
  if (receives_[ahead].local.empty()) receives_[ahead].local.assign(sges.begin(), sges.end());
  for (std::size_t i = 0; i < sges.size(); ++i)
    sges[i].key = ticket(Kind::receive, receives_before_ + ahead, i);
}

void Model::no_receive() {
  Message* message = taker(0);
  if (message && qp_.options().reliable)
    message->starved = require(take_turn(*message), message, "reordering caused RNR");
  else if (message)
    starved_before_ = in_->end();
}

// UC skips messages in silence, so this looks for the first one that fits what was received.
Message* Model::match_unreliable(const sdr_recv_done& done) {
  const Receive& receive = receives_.front();
  const auto fits = [&](const Message& message) {
    return done.op == SDR_OP_SEND ? message.contents.matches(0, receive.contents.stored())
                                  : message.placed.bytes() == message.length();
  };
  const auto was_received = [&](std::uint64_t number) {
    return agrees(*in_->find(number), done) && fits(*in_->find(number));
  };
  for (const std::uint64_t number : in_->takers) {
    Message& message = *in_->find(number);
    if (done.status == SDR_OK && !was_received(number) && may_skip(message)) continue;
    require(done.status != SDR_OK || fits(message), &message, "a byte is wrong or missing");
    // It may really have been a later message that looks the same.
    if (may_skip(message) && std::ranges::count_if(in_->takers, was_received) > 1)
      starved_before_ = in_->end();
    return &message;
  }
  require(false, nullptr, "a receive holds no message that was sent");
  return nullptr;
}

void Model::complete_receive(const sdr_recv_done& done) {
  if (!require(!receives_.empty(), nullptr, "a receive completed that was never looked at")) return;
  Message* message = taker(0);
  if (message && !qp_.options().reliable) message = match_unreliable(done);
  if (message && done.status == SDR_OK) {
    const Intervals& placed = done.op == SDR_OP_SEND ? receives_.front().placed : message->placed;
    require(take_turn(*message), message, "a receive completed before an earlier message");
    require(agrees(*message, done), message, "a receive completion differs from its message");
    require(placed.bytes() == done.length && (done.length == 0 || placed.covers(0, done.length)),
            message, "a receive completed with a hole");
    require(message->invalidated == !!(done.flags & SDR_WR_INVALIDATE), message,
            "a key was not invalidated");
    in_->takers.pop_front();
    execute(*message);
  } else if (message && !qp_.options().reliable) {
    starved_before_ = in_->end();
  }
  receives_.pop_front();
  ++receives_before_;
}

// Memory.

std::optional<std::uint32_t> Model::look_up(std::uint32_t ticket, std::uint64_t addr,
                                            std::uint32_t len, std::uint32_t access) {
  if (static_cast<Kind>(ticket >> kKindShift) != Kind::remote || !incoming())
    return redeem(ticket, addr, len, access);
  // A relaxed WRITE that is already in place is checked once more when its turn comes.
  const std::uint64_t age = (in_->salt + in_->end() - ticket) & kSerialMask;
  if (age == 0 || age > in_->end()) return redeem(ticket, addr, len, access);
  access_ = {Kind::remote, addr, in_->find(in_->end() - age)};
  return in_->rkeys[in_->end() - age];
}

std::optional<std::uint32_t> Model::redeem(std::uint32_t ticket, std::uint64_t addr,
                                           std::uint32_t len, std::uint32_t access) {
  const auto kind = static_cast<Kind>(ticket >> kKindShift);
  const std::uint32_t index = (ticket >> kSgeShift) % SDR_MAX_SGE;
  const auto distance = [&](const Stream& stream, std::uint64_t from) {
    return (ticket - stream.salt - from) & kSerialMask;
  };
  access_ = {kind, addr};
  const Kind kind_of_right = access == SDR_RECEIVE_RIGHTS      ? Kind::receive
                             : access > SDR_ACCESS_LOCAL_WRITE ? Kind::remote
                                                               : Kind::request;
  if (!require(kind == kind_of_right, nullptr, "a key was checked for the wrong right")) return {};

  const std::vector<sdr_sge>* sges = nullptr;
  if (kind == Kind::remote && incoming()) {
    Message* message = in_->find(in_->first + distance(*in_, in_->first));
    if (!require(message && !message->executed, message,
                 "memory was touched for a message that is over, or was never sent") ||
        !require(within(addr, len, message->wqe.remote_addr, message->length()), message,
                 "memory was touched outside the message"))
      return {};
    access_.message = message;
    access_.offset = addr - message->wqe.remote_addr;
    return message->wqe.rkey;
  }
  if (kind == Kind::request) {
    access_.message = out_->find(out_->completed + distance(*out_, out_->completed));
    sges = access_.message ? &access_.message->local : nullptr;
  } else if (kind == Kind::receive) {
    access_.ahead = distance(*out_, receives_before_);
    sges = access_.ahead < receives_.size() ? &receives_[access_.ahead].local : nullptr;
  }
  if (!require(sges && index < sges->size(), nullptr, "memory was touched after its completion") ||
      !require(within(addr, len, (*sges)[index].addr, (*sges)[index].length), access_.message,
               "memory was touched outside the scatter list"))
    return {};
  access_.offset = offset_of(*sges, index) + (addr - (*sges)[index].addr);
  return (*sges)[index].key;
}

void Model::refused() {
  if (access_.kind == Kind::remote && access_.message) access_.message->refused = true;
}

void Model::read(const Region& region, std::span<std::uint8_t> bytes) {
  if (!require(access_.message, nullptr, "a receive was read")) return;
  Message& message = *access_.message;
  const bool remote = access_.kind == Kind::remote;
  require(remote ? message.wqe.op == SDR_OP_READ : !message.is_fetch(), &message,
          "the wrong end's memory was read");
  require(access_.offset == message.read_bytes, &message, "memory was not read once, in order");
  if (remote) {
    require(take_turn(message), &message, "a READ ran before an earlier message");
    require(qp_.options().attr.access & SDR_ACCESS_REMOTE_READ &&
                within(message.wqe.remote_addr, message.length(), region.addr, region.size),
            &message, "a READ ran that should have been refused");
    if (region.options.hollow) message.contents.use_pattern(mix(in_->salt + message.number) >> 1);
  } else {
    start(message);
  }
  if (compares()) message.contents.capture(access_.offset, bytes);
  message.read_bytes += bytes.size();
  if (remote && message.read_bytes == message.length()) execute(message);
}

// Only what was under way when its sender ended may still land, and what UC had completed.
void Model::check_timely(const Message* message) {
  const Stream* in = incoming();
  if (!in || !in->ended) return;
  const sdr_qp& core = qp_.core();
  const Time rtt{sdr_flow_rtt_ns(core.source.flow)};
  require(sim_.now() < *in->ended + kAfterlife + kAfterlifeRounds * rtt, message,
          "a request landed long after its QP had ended");
  require(!core.reliable || qp_.host().arrivals_sent() <= in->ended, message,
          "a request landed by a packet that was sent after its QP had ended");
}

void Model::place(Message& message, std::span<const std::uint8_t> bytes) {
  require(message.placed.add(access_.offset, bytes.size()), &message, "a byte was placed twice");
  require(!compares() || message.contents.matches(access_.offset, bytes), &message,
          "a wrong byte was placed");
}

void Model::write(const Region& region, std::span<const std::uint8_t> bytes) {
  if (access_.kind != Kind::request) check_timely(access_.message);
  if (access_.kind == Kind::remote)
    write_remote(region, bytes);
  else if (access_.kind == Kind::request)
    write_response(region, bytes);
  else
    write_receive(bytes);
}

void Model::write_remote(const Region& region, std::span<const std::uint8_t> bytes) {
  Message& message = *access_.message;
  require(message.wqe.op == SDR_OP_WRITE && qp_.options().attr.access & SDR_ACCESS_REMOTE_WRITE &&
              within(message.wqe.remote_addr, message.length(), region.addr, region.size),
          &message, "a request that should have been refused changed memory");
  if (region.options.relaxed)
    require(only_relaxed_reads_before(message.barrier), &message,
            "a WRITE passed an atomic or an invalidation");
  else
    require(take_turn(message), &message, "a WRITE became visible before an earlier message");
  place(message, bytes);

  const bool is_end = access_.offset + bytes.size() == message.length();
  const bool whole = message.placed.bytes() == message.length();
  require(is_end == whole, &message, "a WRITE's end was not stored last");
  require(is_end || (access_.addr + bytes.size()) % kUnitBytes == 0, &message,
          "an aligned unit of a WRITE was torn");
  if (whole && !message.takes_receive()) execute(message);
}

void Model::write_response(const Region& region, std::span<const std::uint8_t> bytes) {
  Message& message = *access_.message;
  require(message.is_fetch() && access_.offset + bytes.size() <= message.read_bytes, &message,
          "a response was placed that was never produced");
  place(message, bytes);

  const std::uint64_t addr =
      access_.addr - region.addr + (region.base ? region.base->addr : region.addr);
  for (const std::uint64_t number : message.overlaps) {
    const Message* earlier = number >= out_->completed ? out_->find(number) : nullptr;
    for (std::size_t i = 0; earlier && i < earlier->memory.size(); ++i) {
      const sdr_sge& sge = earlier->memory[i];
      const std::uint64_t begin = std::max(sge.addr, addr);
      const std::uint64_t end = std::min(sge.addr + sge.length, addr + bytes.size());
      require(begin >= end || earlier->placed.covers(
                                  offset_of(earlier->local, i) + (begin - sge.addr), end - begin),
              &message, "a response landed before an earlier one for the same memory");
    }
  }
  if (message.placed.bytes() == message.length()) fetched(message);
}

void Model::write_receive(std::span<const std::uint8_t> bytes) {
  Receive& receive = receives_[access_.ahead];
  require(receive.placed.add(access_.offset, bytes.size()), nullptr,
          "a byte was placed twice in a receive");
  if (!qp_.options().reliable) {
    if (std::vector<std::uint8_t> copy; compares()) {
      copy.assign(bytes.begin(), bytes.end());
      receive.contents.capture(access_.offset, copy);
    }
  } else if (Message* message = taker(access_.ahead)) {
    require(message->wqe.op == SDR_OP_SEND &&
                message->length() <= offset_of(receive.local, receive.local.size()),
            message, "a message that should have been refused changed a receive");
    place(*message, bytes);
  }
}

void Model::atomic(sdr_op op, std::uint64_t operand, std::uint64_t swap, std::uint64_t old) {
  Message& message = *access_.message;
  const sdr_wqe& wqe = message.wqe;
  check_timely(&message);
  require(take_turn(message), &message, "an atomic ran before an earlier message");
  require(op == wqe.op && operand == wqe.operand && (op != SDR_OP_CMP_SWAP || swap == wqe.swap),
          &message, "an atomic differs from its request");
  require(qp_.options().attr.access & QpDriver::right_for_atomic(op), &message,
          "an atomic ran that should have been refused");
  message.contents.capture(0, {reinterpret_cast<std::uint8_t*>(&old), sizeof(old)});
  message.read_bytes = sizeof(old);
  execute(message);
}

void Model::flush(std::uint32_t flags) {
  Message& message = *access_.message;
  require(take_turn(message), &message, "a flush ran before an earlier message");
  require(message.wqe.op == SDR_OP_FLUSH && flags == message.wqe.imm, &message,
          "a flush differs from its request");
  execute(message);
}

std::uint32_t Model::invalidated_key(std::uint32_t sent_imm) {
  const Message* message = taker(0);
  return message && message->sent_imm == sent_imm ? message->wqe.imm : sent_imm;
}

void Model::invalidate(std::uint32_t key, bool granted) {
  Message* message = taker(0);
  if (!message) return;
  require(take_turn(*message), message, "an invalidation ran before an earlier message");
  for (std::uint64_t number = in_->oldest; number < message->number; ++number) {
    const Message& read = *in_->find(number);
    require(read.executed || read.leaves_no_trace() || read.wqe.rkey != key, message,
            "an invalidation passed a READ that needs its key");
  }
  require(
      message->wqe.flags & SDR_WR_INVALIDATE && message->wqe.imm == key && !message->invalidated,
      message, "a key was invalidated that nobody asked for");
  message->invalidated = granted;
}

}  // namespace sdr::sim
