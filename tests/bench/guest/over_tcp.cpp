// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Preloaded into rcopy, this puts TCP sockets in the place of its rsockets.
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <rdma/rsocket.h>
#include <unistd.h>

// An rsocket has no Nagle's algorithm, so its stand-in has none either.
int rsocket(int domain, int type, int protocol) {
  const int fd = socket(domain, type, protocol), on = 1;
  if (fd >= 0) setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  return fd;
}

int rbind(int fd, const sockaddr* address, socklen_t size) { return bind(fd, address, size); }
int rlisten(int fd, int backlog) { return listen(fd, backlog); }
int raccept(int fd, sockaddr* address, socklen_t* size) { return accept(fd, address, size); }
int rconnect(int fd, const sockaddr* address, socklen_t size) { return connect(fd, address, size); }
int rshutdown(int fd, int how) { return shutdown(fd, how); }
int rclose(int fd) { return close(fd); }
ssize_t rrecv(int fd, void* data, size_t size, int flags) { return recv(fd, data, size, flags); }
ssize_t rsend(int fd, const void* data, size_t size, int flags) {
  return send(fd, data, size, flags);
}
int rsetsockopt(int fd, int level, int name, const void* value, socklen_t size) {
  return setsockopt(fd, level, name, value, size);
}
int rpoll(pollfd* fds, nfds_t count, int timeout_ms) { return poll(fds, count, timeout_ms); }
