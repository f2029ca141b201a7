// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Delivery is what recv() returns.
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "bench/guest/flows/flow.h"
#include "verbs/lib/verbs.h"

namespace flows {
namespace {

// The call's result, or -1 if it would have had to wait.
template <typename T>
T checked(T result, const char* call) {
  verbs::check(result < 0 && errno != EAGAIN && errno != EINPROGRESS ? errno : 0, call);
  return result;
}

int bound_socket(const std::string& end) {
  const std::size_t colon = end.rfind(':');
  const int space = checked(open(end.substr(0, colon).c_str(), O_RDONLY), "open");
  checked(setns(space, CLONE_NEWNET), "setns");
  close(space);
  const int fd = checked(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {inet_addr(&end.at(colon + 1))}};
  checked(bind(fd, reinterpret_cast<sockaddr*>(&address), sizeof(address)), "bind");
  return fd;
}

class TcpFlow : public Flow {
 public:
  TcpFlow(const Work& work, const std::string& from, const std::string& to)
      : buffer_(work.message_bytes), out_(bound_socket(from)), listener_(bound_socket(to)) {
    const int on = 1;
    checked(setsockopt(out_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "TCP_NODELAY");
    checked(setsockopt(out_, IPPROTO_TCP, TCP_CONGESTION, work.kind.c_str(), work.kind.size()),
            "TCP_CONGESTION");
    checked(listen(listener_, 1), "listen");
  }

  ~TcpFlow() override {
    for (const int fd : {in_, out_, listener_}) close(fd);
  }

  void connect() override {
    sockaddr address;
    socklen_t length = sizeof(address);
    checked(getsockname(listener_, &address, &length), "getsockname");
    checked(::connect(out_, &address, length), "connect");
  }

  std::uint64_t advance(std::uint64_t offered) override {
    while (sent_ < offered) {
      const std::size_t wanted = std::min<std::uint64_t>(offered - sent_, buffer_.size());
      const ssize_t bytes = checked(send(out_, buffer_.data(), wanted, MSG_NOSIGNAL), "send");
      if (bytes <= 0) break;
      sent_ += bytes;
    }
    if (in_ < 0) in_ = checked(accept4(listener_, nullptr, nullptr, SOCK_NONBLOCK), "accept");
    while (in_ >= 0) {
      const ssize_t bytes = checked(recv(in_, buffer_.data(), buffer_.size(), 0), "recv");
      if (bytes <= 0) break;
      delivered_ += bytes;
    }
    return delivered_;
  }

 private:
  verbs::Bytes buffer_;
  const int out_, listener_;
  int in_ = -1;
  std::uint64_t sent_ = 0, delivered_ = 0;
};

}  // namespace

std::unique_ptr<Flow> make_tcp_flow(const Work& work, const std::string& from,
                                    const std::string& to) {
  return std::make_unique<TcpFlow>(work, from, to);
}

}  // namespace flows
