// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// A plain model of RC, which judges every memory access and completion of one QP.
//
// It knows nothing of packets. To tell which message an access belongs to, it swaps each key that
// the driver hands to the core for a ticket that names the request and its scatter entry. Keys are
// opaque to the core, so tickets travel to the peer as keys would, and the driver swaps them back.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "sim/contents.h"
#include "sim/verbs.h"

namespace sdr::sim {

class Simulator;

struct Message {
  std::uint64_t number;
  sdr_wqe wqe;  // With the real keys, and without its pointers.
  std::vector<sdr_sge> local;
  std::vector<sdr_sge> memory;  // The same, with one address for each byte, however it is mapped.
  std::uint64_t barrier;        // One past the latest earlier atomic or invalidation.
  std::vector<std::uint64_t> overlaps;  // Earlier fetches into the same local memory.
  std::uint32_t sent_imm = 0;           // For an invalidation, this may be a ticket.

  Contents contents;
  std::uint32_t read_bytes =
      0;             // Taken from memory: by the requester, or for a READ the responder.
  Intervals placed;  // Put in memory at the other end.
  bool started = false;
  bool refused = false;      // The responder's memory check said no.
  bool starved = false;      // It was the oldest message, and found no receive.
  bool invalidated = false;  // Its key.
  bool executed = false;     // The responder is done with it.

  std::uint32_t length() const { return wqe.sgl.length; }
  bool is_local() const { return wqe.op >= SDR_OP_LOCAL; }
  bool is_atomic() const { return wqe.op >= SDR_OP_CMP_SWAP && wqe.op <= SDR_OP_ATOMIC_WRITE; }
  bool is_fetch() const { return wqe.op >= SDR_OP_READ && wqe.op <= SDR_OP_FETCH_ADD; }
  bool takes_receive() const {
    return wqe.op == SDR_OP_SEND || (wqe.op == SDR_OP_WRITE && wqe.flags & SDR_WR_IMM);
  }
  // Whether the responder can work it off without any call to its driver.
  bool leaves_no_trace() const;
};

// The requests of one QP between two resets, as both ends see them.
struct Stream {
  Message* find(std::uint64_t number);
  std::uint64_t end() const { return first + messages.size(); }
  // Moves `oldest` on, and forgets what both ends are done with.
  void advance();

  std::deque<Message> messages;
  std::uint64_t first = 0;
  std::uint64_t oldest = 0;  // The first that the responder is not done with.
  std::uint64_t popped = 0;  // How many the core has taken.
  std::uint64_t completed = 0;
  std::uint64_t barrier = 0;
  std::deque<std::uint64_t> takers;  // Those that still need a receive.
  std::vector<std::uint32_t> rkeys;  // Of all messages, forgotten ones too.
  std::uint32_t salt;
  std::uint32_t nonce = 0;    // The requester's, once it has been reset or has failed.
  std::optional<Time> ended;  // When that was.
};

class Model {
 public:
  Model(Simulator& sim, Qp& qp);

  // The QP fails or is reset. Comes before the core forgets its pairing.
  void end();
  void reset();

  // These two put tickets in place of keys.
  void offer_request(sdr_wqe& wqe, std::span<sdr_sge> sges);
  void offer_receive(std::uint32_t ahead, bool oldest, std::span<sdr_sge> sges);
  void no_receive();
  void pop();
  void run_local(std::uint32_t key);
  void complete_request(const sdr_send_done& done);
  void complete_receive(const sdr_recv_done& done);
  void flush_receives() { receives_before_ += std::exchange(receives_, {}).size(); }

  // The key that a ticket stands for, for a check that touches no memory.
  std::optional<std::uint32_t> look_up(std::uint32_t ticket, std::uint64_t addr, std::uint32_t len,
                                       std::uint32_t access);
  // The same for an access. The calls below are about the ticket last given here.
  std::optional<std::uint32_t> redeem(std::uint32_t ticket, std::uint64_t addr, std::uint32_t len,
                                      std::uint32_t access);
  void refused();
  void read(const Region& region, std::span<std::uint8_t> bytes);
  void write(const Region& region, std::span<const std::uint8_t> bytes);
  void atomic(sdr_op op, std::uint64_t operand, std::uint64_t swap, std::uint64_t old);
  void flush(std::uint32_t flags);
  std::uint32_t invalidated_key(std::uint32_t sent_imm);
  void invalidate(std::uint32_t key, bool granted);

 private:
  enum class Kind { request = 1, receive, remote };

  struct Receive {
    std::vector<sdr_sge> local;
    Intervals placed;
    Contents contents;  // On UC only, where the message is known only once it completes.
  };

  struct Access {
    Kind kind;
    std::uint64_t addr;
    Message* message;
    std::uint32_t ahead;  // Of a receive.
    std::uint32_t offset;
  };

  bool require(bool rule, const Message* message, const char* what);
  bool compares() const;
  std::uint32_t ticket(Kind kind, std::uint64_t number, std::uint32_t sge) const;
  void note_pairing();
  Stream* incoming();
  void start(Message& message);
  void track_fetch(Message& message);
  void fetched(Message& message);
  bool may_skip(const Message& message) const;
  bool take_turn(Message& message);
  bool only_relaxed_reads_before(std::uint64_t end);
  void execute(Message& message);
  Message* taker(std::uint32_t ahead);
  Message* match_unreliable(const sdr_recv_done& done);
  void check_failure(const Message& message, sdr_status status);
  void check_timely(const Message* message);
  void place(Message& message, std::span<const std::uint8_t> bytes);
  void write_remote(const Region& region, std::span<const std::uint8_t> bytes);
  void write_response(const Region& region, std::span<const std::uint8_t> bytes);
  void write_receive(std::span<const std::uint8_t> bytes);

  Simulator& sim_;
  Qp& qp_;
  std::deque<Stream> streams_;  // The last is the current one.
  Stream* out_ = nullptr;
  Stream* in_ = nullptr;
  std::uint64_t starved_before_ = 0;  // On UC, earlier messages may have found no receive.

  std::deque<Receive> receives_;
  std::uint64_t receives_before_ = 0;
  std::multimap<std::uint64_t, std::uint64_t> fetches_;  // Unanswered ones, by local address.
  std::uint32_t longest_fetch_ = 0;
  Access access_{};
};

}  // namespace sdr::sim
