// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_rds: checked messages and RDMA between two RDS sockets of one host. It stands in for
// rds-tools, which Debian lacks.
#include <netinet/in.h>

#include <linux/rds.h>

#include <array>
#include <cstring>
#include <iostream>
#include <vector>

#include "common/address.h"
#include "common/error.h"
#include "common/file.h"
#include "sums.h"

namespace {

using Words = std::vector<std::uint64_t>;

constexpr char kUsage[] = R"(Usage: sdr_rds send|write|read ADDRESS ADDRESS ROUNDS BYTES
Each round makes 16 transfers of about BYTES at once.
)";
constexpr std::uint16_t kPort = 18601;
constexpr int kDepth = 16;

void check(long result, const char* action) {
  if (result < 0) throw sdr::system_error(action);
}

rds_iovec vector_of(const Words& words) {
  return {reinterpret_cast<std::uintptr_t>(words.data()), std::span(words).size_bytes()};
}

class Socket {
 public:
  Socket(const char* local, const char* peer) : fd_(socket(AF_RDS, SOCK_SEQPACKET, 0)) {
    check(fd_.get(), "open an RDS socket");
    set(SOL_RDS, SO_RDS_TRANSPORT, RDS_TRANS_IB);
    // A whole round is sent before any of it is read.
    set(SOL_SOCKET, SO_SNDBUFFORCE, kDepth << 20);
    set(SOL_SOCKET, SO_RCVBUFFORCE, kDepth << 20);
    check(sdr::Address::resolve(local, kPort).bind(fd_.get()), "bind");
    check(sdr::Address::resolve(peer, kPort).connect(fd_.get()), "name the peer");
  }

  void send(const Words& words) const {
    check(::send(fd_.get(), words.data(), std::span(words).size_bytes(), 0), "send");
  }

  // The next message, which must be `expected`.
  void receive(const Words& expected) const {
    Words words(expected.size() + 1);
    const auto bytes = recv(fd_.get(), words.data(), std::span(words).size_bytes(), 0);
    check(bytes, "receive");
    words.resize((bytes + 7) / 8);
    if (words != expected) throw sdr::Error("a message differs from what was sent");
  }

  // Sends a message of one word, with a control message.
  template <typename Value>
  void send_control(int type, const Value& value) const {
    Control<Value> control{{CMSG_LEN(sizeof(value)), SOL_RDS, type}, value};
    check(call(sendmsg, control), "send a control message");
  }

  template <typename Value>
  Value receive_control(int type) const {
    Control<Value> control{};
    check(call(recvmsg, control), "receive a control message");
    if (control.header.type != type) throw sdr::Error("control message {} is missing", type);
    return control.value;
  }

 private:
  template <typename Value>
  struct Control {
    // cmsghdr, which cannot be a member since it ends in an open array.
    struct {
      std::size_t length;
      int level;
      int type;
    } header;
    Value value;
  };

  template <typename Function, typename Value>
  long call(Function function, Control<Value>& control) const {
    std::uint64_t word = 0;
    iovec data{&word, sizeof(word)};
    msghdr message{.msg_iov = &data,
                   .msg_iovlen = 1,
                   .msg_control = &control,
                   .msg_controllen = sizeof(control)};
    return function(fd_.get(), &message, 0);
  }

  void set(int level, int option, int value) const {
    check(setsockopt(fd_.get(), level, option, &value, sizeof(value)), "set a socket option");
  }

  sdr::Descriptor fd_;
};

using Round = std::array<Words, kDepth>;

// Each is a word shorter than the one before, so that they end at different places in a page.
Round make_round(int round, int bytes) {
  Round data;
  for (int i = 0; i < kDepth; ++i) {
    data[i].resize(bytes / 8 - i);
    apps::fill_terms(data[i], i, round);
  }
  return data;
}

void send_round(const Socket& from, const Socket& to, const Round& data) {
  for (const auto& words : data) from.send(words);
  for (const auto& words : data) to.receive(words);
}

// The owner lends a buffer for each transfer. The peer writes or reads it, and then says so.
void rdma_round(const Socket& owner, const Socket& peer, const Round& data, bool write) {
  Round source = data;
  Round target;
  for (int i = 0; i < kDepth; ++i) {
    target[i].resize(data[i].size());
    owner.send_control(RDS_CMSG_RDMA_MAP,
                       rds_get_mr_args{.vec = vector_of(write ? target[i] : source[i]),
                                       .flags = RDS_RDMA_USE_ONCE | RDS_RDMA_INVALIDATE});
  }
  std::array<rds_rdma_cookie_t, kDepth> cookies;
  for (auto& cookie : cookies) cookie = peer.receive_control<rds_rdma_cookie_t>(RDS_CMSG_RDMA_DEST);
  for (int i = 0; i < kDepth; ++i) {
    const auto local = vector_of(write ? source[i] : target[i]);
    const std::uint64_t flags = write ? RDS_RDMA_READWRITE : RDS_RDMA_FENCE;
    peer.send_control(RDS_CMSG_RDMA_ARGS,
                      rds_rdma_args{.cookie = cookies[i],
                                    .remote_vec = {0, local.bytes},
                                    .local_vec_addr = reinterpret_cast<std::uintptr_t>(&local),
                                    .nr_local = 1,
                                    .flags = flags | RDS_RDMA_NOTIFY_ME});
  }
  // The message that follows a WRITE, or a fenced READ, must not overtake it.
  for (int i = 0; i < kDepth; ++i) {
    owner.receive({0});
    if (target[i] != data[i]) throw sdr::Error("transfer {} left the wrong data", i);
  }
  for (int i = 0; i < kDepth; ++i) {
    const int status = peer.receive_control<rds_rdma_notify>(RDS_CMSG_RDMA_STATUS).status;
    if (status != RDS_RDMA_SUCCESS) throw sdr::Error("transfer {} has status {}", i, status);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view mode = argc == 6 ? argv[1] : "";
  if (mode != "send" && mode != "write" && mode != "read") {
    std::cerr << kUsage;
    return 2;
  }
  const int rounds = apps::number(argv[4], 1);
  const int bytes = apps::number(argv[5], 8 * kDepth);
  const Socket first(argv[2], argv[3]);
  const Socket second(argv[3], argv[2]);
  // RDS can register memory only once it has a connection.
  first.send({1});
  second.receive({1});
  for (int round = 0; round < rounds; ++round) {
    const auto& one = round % 2 ? first : second;
    const auto& other = round % 2 ? second : first;
    if (mode == "send") {
      send_round(one, other, make_round(round, bytes));
    } else {
      rdma_round(one, other, make_round(round, bytes), mode == "write");
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_rds: " << error.what() << '\n';
  return 1;
}
