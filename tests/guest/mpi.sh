# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Open MPI's MPI_Allreduce over UCX, on four ranks at 25 ms and 1% loss.
# kernels: 6.12 backports
# tier: full
# part: apps
# shellcheck source=tests/guest/lib/ranks.sh
. "$TOP/tests/guest/lib/ranks.sh"
# shellcheck source=tests/guest/lib/mpi.sh
. "$TOP/tests/guest/lib/mpi.sh"

ROUNDS=$(amount 2 20)
WORDS=$(amount 32768 131072)
TIME_LIMIT=$(amount 250 1500)
export TIME_LIMIT

setup() {
	ranks_up sdr_mpi_allreduce
	net_path rtt=25 loss=1
}

# Whatever the algorithm, a rank cannot learn the sums from less than one vector.
test_allreduce() {
	sums_are_right $((ROUNDS * WORDS * 8)) mpi_run "${MPI_VERBS[@]}" "$(command -v sdr_mpi_allreduce)" "$ROUNDS" "$WORDS"
}
