# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Gloo's ring AllReduce over its ibverbs transport, on four ranks at 1% loss.
# kernels: 6.12 backports
# tier: full
# part: apps
# shellcheck source=tests/guest/lib/ranks.sh
. "$TOP/tests/guest/lib/ranks.sh"

ROUNDS=$(amount 2 10)
WORDS=$(amount 32768 131072)
TIME_LIMIT=$(amount 250 1500)
export TIME_LIMIT

run_ranks() {
	local store rank pid pids=() status=0
	store=$(mktemp -dp "$STATE")
	for rank in "${!RANKS[@]}"; do
		run_on "${RANKS[rank]}" sdr_gloo_allreduce @dev@ @gid@ "$store" "$rank" 4 "$ROUNDS" "$WORDS" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
	return $status
}

# In this ring, each rank receives the whole vector of each of the other three.
ring() {
	sums_are_right $((3 * ROUNDS * WORDS * 8)) run_ranks
}

setup() {
	ranks_up sdr_gloo_allreduce
}

test_ring_at_25_ms() {
	net_path rtt=25 loss=1
	ring
}

# Gloo sets a timeout of 67 ms, which is shorter than this round trip.
test_ring_at_180_ms_ipv6() {
	net_path rtt=180 loss=1
	IP_VERSION=6 ring
}
