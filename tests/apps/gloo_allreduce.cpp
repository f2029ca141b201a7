// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_gloo_allreduce: one rank of Gloo's ring AllReduce over its ibverbs transport. It sums 64-bit
// words and checks every sum. The ranks find each other through files in an empty folder.
#include <gloo/allreduce_ring.h>
#include <gloo/rendezvous/context.h>
#include <gloo/rendezvous/file_store.h>
#include <gloo/transport/ibverbs/device.h>

#include <iostream>
#include <vector>

#include "sums.h"

namespace {

// Gloo's own 30 s would make a slow guest look like a lost peer.
constexpr std::chrono::minutes kPatience{10};

// Returns when every rank has called it with the same name.
void meet(gloo::rendezvous::Store& store, const gloo::Context& context, const std::string& name) {
  store.set(name + std::to_string(context.rank), {'.'});
  for (int rank = 0; rank < context.size; ++rank) {
    store.wait({name + std::to_string(rank)}, kPatience);
  }
}

void run(std::span<char*> arguments) {
  const int gid_index = apps::number(arguments[1], 0);
  gloo::rendezvous::FileStore store(arguments[2]);
  const int rank = apps::number(arguments[3], 0);
  const int ranks = apps::number(arguments[4], rank + 1);
  const int rounds = apps::number(arguments[5], 1);
  const int words = apps::number(arguments[6], 1);

  auto device =
      gloo::transport::ibverbs::CreateDevice({.name = arguments[0], .port = 1, .index = gid_index});
  const auto context = std::make_shared<gloo::rendezvous::Context>(rank, ranks);
  context->setTimeout(kPatience);
  meet(store, *context, "started");
  context->connectFullMesh(store, device);

  std::vector<std::uint64_t> values(words);
  gloo::AllreduceRing<std::uint64_t> ring(context, {values.data()}, words);
  for (int round = 0; round < rounds; ++round) {
    apps::fill_terms(values, rank, round);
    ring.run();
    apps::check_sums(values, ranks, round);
  }
  // The ring does not wait for its last notification to complete, yet aborts if it is destroyed
  // before that. Completions are in order, so one more message on the same pair settles it.
  const int slot = context->nextSlot();
  int out = 0, in = 0;
  const auto sent =
      context->getPair((rank + ranks - 1) % ranks)->createSendBuffer(slot, &out, sizeof out);
  const auto received =
      context->getPair((rank + 1) % ranks)->createRecvBuffer(slot, &in, sizeof in);
  sent->send();
  sent->waitSend();
  received->waitRecv();
  meet(store, *context, "finished");
  std::cout << "rank " << rank << " of " << ranks << ": sums are right" << std::endl;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 8) {
    std::cerr << "Usage: sdr_gloo_allreduce DEVICE GID_INDEX FOLDER RANK RANKS ROUNDS WORDS\n";
    return 2;
  }
  try {
    run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "sdr_gloo_allreduce: " << error.what() << '\n';
    return 1;
  }
}
