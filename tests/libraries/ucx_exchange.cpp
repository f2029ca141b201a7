// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_ucx_exchange: two ranks send each other tagged messages through UCX, and compare every byte.
// They find each other's address in a folder that both see.
#include <ucp/api/ucp.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <thread>
#include <vector>

#include "apps/sums.h"

namespace {

void check(ucs_status_t status) {
  if (status != UCS_OK) throw std::runtime_error(ucs_status_string(status));
}

void wait_for(ucp_worker_h worker, ucs_status_ptr_t request) {
  if (!UCS_PTR_IS_PTR(request)) return check(UCS_PTR_STATUS(request));
  while (ucp_request_check_status(request) == UCS_INPROGRESS) {
    if (!ucp_worker_progress(worker)) std::this_thread::yield();
  }
  check(ucp_request_check_status(request));
  ucp_request_free(request);
}

// Publishes this rank's file, and returns the other's. Both keep answering while they wait.
std::string trade(ucp_worker_h worker, const std::string& stem, int rank, std::string_view text) {
  const auto ours = stem + std::to_string(rank), theirs = stem + std::to_string(1 - rank);
  std::ofstream(ours + ".new") << text;
  std::filesystem::rename(ours + ".new", ours);
  while (!std::filesystem::exists(theirs)) {
    if (!ucp_worker_progress(worker)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  std::ifstream file(theirs);
  return {std::istreambuf_iterator<char>(file), {}};
}

void exchange(ucp_worker_h worker, ucp_ep_h peer, int rank, int tag, std::size_t words) {
  std::vector<std::uint64_t> sent(words), received(words), expected(words);
  apps::fill_terms(sent, rank, tag);
  apps::fill_terms(expected, 1 - rank, tag);
  const ucp_request_param_t plain{};
  const auto bytes = std::span(sent).size_bytes();
  auto* receive = ucp_tag_recv_nbx(worker, received.data(), bytes, tag, ~ucp_tag_t{}, &plain);
  wait_for(worker, ucp_tag_send_nbx(peer, sent.data(), bytes, tag, &plain));
  wait_for(worker, receive);
  if (received != expected)
    throw std::runtime_error("wrong bytes in message " + std::to_string(tag));
}

void run(const std::string& folder, int rank, int rounds, int words) {
  const ucp_params_t features{.field_mask = UCP_PARAM_FIELD_FEATURES, .features = UCP_FEATURE_TAG};
  const ucp_worker_params_t defaults{};
  ucp_context_h context;
  ucp_worker_h worker;
  check(ucp_init(&features, nullptr, &context));
  check(ucp_worker_create(context, &defaults, &worker));

  ucp_address_t* address;
  std::size_t length;
  check(ucp_worker_get_address(worker, &address, &length));
  const auto remote =
      trade(worker, folder + "/address", rank, {reinterpret_cast<char*>(address), length});
  const ucp_ep_params_t target{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                               .address = reinterpret_cast<const ucp_address_t*>(remote.data())};
  ucp_ep_h peer;
  check(ucp_ep_create(worker, &target, &peer));

  // The shorter messages go eagerly, and the longest by rendezvous.
  int tag = 0;
  for (int round = 0; round < rounds; ++round) {
    for (const int count : {1, 512, words}) exchange(worker, peer, rank, tag++, count);
  }
  trade(worker, folder + "/done", rank, "");
  std::cout << "UCX " << ucp_get_version_string() << ": " << tag << " messages are right\n";
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "Usage: sdr_ucx_exchange FOLDER 0|1 ROUNDS WORDS\n";
    return 2;
  }
  try {
    run(argv[1], apps::number(argv[2], 0), apps::number(argv[3], 1), apps::number(argv[4], 1));
  } catch (const std::exception& error) {
    std::cerr << "sdr_ucx_exchange: " << error.what() << '\n';
    return 1;
  }
}
