// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_tls: one stream of kernel TLS 1.3 with AES-128-GCM, sent as iperf3 sends plain TCP. The
// receiver prints the Mb/s that it was given. There is no handshake, and the key is no secret.
#include <arpa/inet.h>
#include <linux/tls.h>
#include <netinet/tcp.h>

#include <chrono>
#include <iostream>
#include <string>
#include <system_error>
#include <vector>

namespace {

constexpr std::uint16_t kPort = 5202;
constexpr std::size_t kWriteBytes = 1 << 20, kTotalBytes = 1 << 30;

template <typename T>
T check(T result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

template <typename T>
void set(int fd, int level, int name, const T& value, const char* what) {
  check(setsockopt(fd, level, name, &value, sizeof(value)), what);
}

void start_tls(int fd, int direction) {
  const tls12_crypto_info_aes_gcm_128 keys{.info = {TLS_1_3_VERSION, TLS_CIPHER_AES_GCM_128}};
  set(fd, SOL_TCP, TCP_ULP, "tls", "TCP_ULP");
  set(fd, SOL_TLS, direction, keys, "TLS keys");
}

void send_all(int fd, const sockaddr* address, std::vector<char>& buffer) {
  check(connect(fd, address, sizeof(sockaddr_in)), "connect");
  start_tls(fd, TLS_TX);
  for (std::size_t left = kTotalBytes; left > 0;) {
    left -= check(send(fd, buffer.data(), std::min(left, buffer.size()), MSG_NOSIGNAL), "send");
  }
}

double receive_mbps(int listener, const sockaddr* address, std::vector<char>& buffer) {
  set(listener, SOL_SOCKET, SO_REUSEADDR, 1, "SO_REUSEADDR");
  check(bind(listener, address, sizeof(sockaddr_in)), "bind");
  check(listen(listener, 1), "listen");
  const int fd = check(accept(listener, nullptr, nullptr), "accept");
  start_tls(fd, TLS_RX);
  // Without this, TLS 1.3 decrypts into a buffer of the kernel's and then copies.
  set(fd, SOL_TLS, TLS_RX_EXPECT_NO_PAD, 1, "TLS_RX_EXPECT_NO_PAD");
  // The clock starts with the first bytes, after both ends have loaded their cipher.
  const std::size_t timed = kTotalBytes - check(recv(fd, buffer.data(), buffer.size(), 0), "recv");
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t left = timed; left > 0;) {
    const ssize_t bytes = check(recv(fd, buffer.data(), buffer.size(), 0), "recv");
    if (bytes == 0) throw std::runtime_error("the stream ended early");
    left -= bytes;
  }
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  return 8.0 * static_cast<double>(timed) / time.count();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string role = argc == 3 ? argv[1] : "";
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(kPort)};
  if ((role != "send" && role != "receive") || !inet_aton(argv[2], &address.sin_addr)) {
    std::cerr << "Usage: sdr_tls send|receive IPV4_ADDRESS_OF_THE_RECEIVER\n";
    return 2;
  }
  std::vector<char> buffer(kWriteBytes, 'x');
  const int fd = check(socket(AF_INET, SOCK_STREAM, 0), "socket");
  set(fd, SOL_TCP, TCP_CONGESTION, "cubic", "TCP_CONGESTION");
  if (role == "send") {
    send_all(fd, reinterpret_cast<sockaddr*>(&address), buffer);
  } else {
    std::cout << receive_mbps(fd, reinterpret_cast<sockaddr*>(&address), buffer) << '\n';
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_tls: " << error.what() << '\n';
  return 1;
}
