// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_smc: checked streams over SMC sockets. It stands in for smc-tools, which Debian lacks.
#include <netinet/in.h>
#include <sys/stat.h>

#include <linux/genetlink.h>
#include <linux/smc.h>
#include <linux/smc_diag.h>
#include <linux/sock_diag.h>

#include <cstring>
#include <future>
#include <iostream>
#include <vector>

#include "common/address.h"
#include "common/error.h"
#include "common/file.h"
#include "common/netlink.h"
#include "sums.h"

namespace {

constexpr char kUsage[] =
    R"(Usage: sdr_smc ueid NAME                        allows SMC-Rv2 with hosts that have NAME
       sdr_smc echo ADDRESS CONNECTIONS         returns what each connection brings
       sdr_smc send ADDRESS CONNECTIONS BYTES   checks the echo, and prints what carries each
)";
constexpr std::uint16_t kPort = 18600;
// Odd, so that writes start anywhere in SMC's rings and wrap around their ends.
constexpr std::size_t kChunkBytes = 99'991;

template <typename T>
T checked(T result, const char* action) {
  if (result < 0) throw sdr::system_error(action);
  return result;
}

void add_ueid(std::string name) {
  sdr::Netlink netlink(NETLINK_GENERIC);
  const int family = netlink.resolve(SMC_GENL_FAMILY_NAME);
  if (family < 0) throw sdr::Error("the module smc is not loaded");
  name.resize(SMC_MAX_EID_LEN, ' ');
  sdr::Request request(family, 0);
  request.header(genlmsghdr{SMC_NETLINK_ADD_UEID, SMC_GENL_FAMILY_VERSION});
  netlink.exchange(request.put(SMC_NLA_EID_TABLE_ENTRY, name), "add the EID");
}

template <typename T>
T read_as(std::string_view bytes) {
  T value;
  if (bytes.size() < sizeof(value)) throw sdr::Error("the kernel's answer is too short");
  std::memcpy(&value, bytes.data(), sizeof(value));
  return value;
}

// The name of the RDMA device, or "tcp" and the code with which SMC was declined.
std::string carrier(int socket) {
  struct stat status;
  checked(fstat(socket, &status), "identify the socket");
  sdr::Request request(SOCK_DIAG_BY_FAMILY, NLM_F_DUMP);
  request.header(smc_diag_req{.diag_family = AF_SMC, .diag_ext = 1 << (SMC_DIAG_LGRINFO - 1)});
  for (const auto& answer : sdr::Netlink(NETLINK_SOCK_DIAG).exchange(request, "list sockets")) {
    const auto found = read_as<smc_diag_msg>(answer);
    if (found.diag_inode != status.st_ino) continue;
    const sdr::Attributes details(std::string_view(answer).substr(sizeof(found)));
    if (found.diag_mode == SMC_DIAG_MODE_FALLBACK_TCP) {
      return fmt::format("tcp {:#010x}",
                         read_as<smc_diag_fallback>(details.bytes(SMC_DIAG_FALLBACK)).reason);
    }
    const auto group = read_as<smc_diag_lgrinfo>(details.bytes(SMC_DIAG_LGRINFO));
    return reinterpret_cast<const char*>(group.lnk[0].ibname);
  }
  throw sdr::Error("the kernel does not list the socket");
}

sdr::Descriptor smc_socket() {
  return sdr::Descriptor(checked(socket(AF_SMC, SOCK_STREAM, 0), "open an SMC socket"));
}

void send_all(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto size = std::min(bytes.size(), kChunkBytes);
    bytes.remove_prefix(checked(send(socket, bytes.data(), size, MSG_NOSIGNAL), "send"));
  }
}

// Hands each piece that arrives to `take`, until the peer has shut its end.
template <typename Take>
void receive_all(int socket, Take take) {
  std::vector<char> buffer(kChunkBytes);
  while (const auto size = checked(recv(socket, buffer.data(), buffer.size(), 0), "receive")) {
    take(std::string_view(buffer.data(), size));
  }
}

void echo(const sdr::Descriptor& socket) {
  receive_all(socket.get(), [&](std::string_view piece) { send_all(socket.get(), piece); });
}

void check_echo(const sdr::Descriptor& socket, int seed, int bytes) {
  std::vector<std::uint64_t> words(bytes / 8 + 1);
  apps::fill_terms(words, 0, seed);
  const std::string_view data(reinterpret_cast<const char*>(words.data()), bytes);
  auto sender = std::async(std::launch::async, [&] {
    send_all(socket.get(), data);
    checked(shutdown(socket.get(), SHUT_WR), "end the stream");
  });
  std::size_t received = 0;
  bool intact = true;
  // It reads on after a wrong byte, or the sender would never end.
  receive_all(socket.get(), [&](std::string_view piece) {
    intact = intact && data.substr(received, piece.size()) == piece;
    received += piece.size();
  });
  sender.get();
  if (!intact) throw sdr::Error("the echo differs from what was sent");
  if (received != data.size()) throw sdr::Error("the echo ends after {} bytes", received);
}

void serve(const sdr::Address& address, int connections) {
  const auto listener = smc_socket();
  const int on = 1;
  checked(setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)), "reuse the port");
  checked(address.bind(listener.get()), "bind");
  checked(listen(listener.get(), connections), "listen");
  std::vector<std::future<void>> streams;
  for (int i = 0; i < connections; ++i) {
    sdr::Descriptor socket(checked(accept(listener.get(), nullptr, nullptr), "accept"));
    // The socket must close when its stream ends, not when the future does.
    streams.push_back(std::async(std::launch::async, [socket = std::move(socket)]() mutable {
      echo(sdr::Descriptor(std::move(socket)));
    }));
  }
  for (auto& stream : streams) stream.get();
}

void send_streams(const sdr::Address& address, int connections, int bytes) {
  std::vector<std::future<void>> streams;
  for (int i = 0; i < connections; ++i) {
    auto socket = smc_socket();
    checked(address.connect(socket.get()), "connect");
    std::cout << carrier(socket.get()) << std::endl;
    streams.push_back(std::async(std::launch::async, check_echo, std::move(socket), i, bytes));
  }
  for (auto& stream : streams) stream.get();
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view command = argc > 1 ? argv[1] : "";
  if (command == "ueid" && argc == 3) {
    add_ueid(argv[2]);
  } else if (command == "echo" && argc == 4) {
    serve(sdr::Address::resolve(argv[2], kPort), apps::number(argv[3], 1));
  } else if (command == "send" && argc == 5) {
    send_streams(sdr::Address::resolve(argv[2], kPort), apps::number(argv[3], 1),
                 apps::number(argv[4], 1));
  } else {
    std::cerr << kUsage;
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << "sdr_smc: " << error.what() << '\n';
  return 1;
}
