// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// sdr_mpi_allreduce: sums 64-bit words with MPI_Allreduce. Every rank checks every sum.
#include <mpi.h>

#include <iostream>
#include <vector>

#include "sums.h"

namespace {

// MPI's default error handler ends the job, so no call returns a failure.
void run(int rounds, int words) {
  int rank;
  int ranks;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<std::uint64_t> values(words);
  for (int round = 0; round < rounds; ++round) {
    // One word goes eagerly; the whole vector needs a rendezvous.
    for (const int count : {1, words}) {
      const auto part = std::span(values).first(count);
      apps::fill_terms(part, rank, round);
      MPI_Allreduce(MPI_IN_PLACE, part.data(), count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
      apps::check_sums(part, ranks, round);
    }
  }
  std::cout << "rank " << rank << " of " << ranks << ": sums are right" << std::endl;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "Usage: mpirun ... sdr_mpi_allreduce ROUNDS WORDS\n";
    return 2;
  }
  MPI_Init(&argc, &argv);
  try {
    run(apps::number(argv[1], 1), apps::number(argv[2], 1));
  } catch (const std::exception& error) {
    std::cerr << "sdr_mpi_allreduce: " << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize();
}
