// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <deque>

#include "common/error.h"
#include "rdma_perf/link.h"

namespace sdr::perf {
namespace {

// Both ends know each message's size, so the stream needs no framing.
class TcpLink : public Link {
 public:
  TcpLink(Stream stream, std::size_t depth) : Link(depth), stream_(std::move(stream)) {}

  // It starts to leave at once, as with verbs.
  void post_send(Words message) override {
    post(message, POLLOUT);
    progress();
  }

  void post_receive(Words message) override { post(message, POLLIN); }

  pollfd progress() override {
    while (!pending_.empty()) {
      auto& rest = pending_.front();
      const auto count =
          direction_ == POLLOUT
              ? send(stream_.fd(), rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL)
              : recv(stream_.fd(), rest.data(), rest.size(), MSG_DONTWAIT);
      if (count == 0) throw Error("the other end has gone");
      if (count < 0 && errno == EAGAIN) return {stream_.fd(), direction_};
      if (count < 0) throw system_error("move a message over TCP");
      rest = rest.subspan(count);
      if (rest.empty()) {
        pending_.pop_front();
        ++completed_;
      }
    }
    return {-1};
  }

 private:
  void post(Words message, short direction) {
    pending_.push_back(std::as_writable_bytes(message));
    direction_ = direction;
  }

  Stream stream_;
  std::deque<std::span<std::byte>> pending_;
  short direction_ = 0;
};

}  // namespace

std::unique_ptr<Link> make_tcp_link(Stream stream, std::size_t depth) {
  return std::make_unique<TcpLink>(std::move(stream), depth);
}

}  // namespace sdr::perf
