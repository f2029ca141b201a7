# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Open MPI's MPI_Allreduce over UCX, on four ranks at 25 ms and 1% loss.
# kernels: 6.12 backports
# tier: full
# part: apps
# shellcheck source=tests/guest/lib/ranks.sh
. "$TOP/tests/guest/lib/ranks.sh"

ROUNDS=$(amount 2 20)
WORDS=$(amount 32768 131072)
TIME_LIMIT=$(amount 250 1500)
export TIME_LIMIT

# Each host gets a daemon of its own, as a machine would, but from this stand-in for ssh.
write_agent() {
	cat >"$STATE/agent" <<-'END'
		#!/bin/sh
		host=$1
		shift
		exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
	END
	chmod +x "$STATE/agent"
}

# Debian's defaults leave UCX out, and Open MPI uses it only on Mellanox devices unless told "any".
# shellcheck disable=SC2016 # The shell of each rank expands these.
run_ranks() {
	run_on a mpirun --allow-run-as-root --host a,b,c,d --bind-to none \
		--mca plm_rsh_agent "$STATE/agent" --mca plm_rsh_no_tree_spawn 1 --mca routed direct \
		--mca mpi_yield_when_idle 1 --mca btl self --mca mtl ^ofi,psm,psm2 \
		--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any -x UCX_TLS=rc_verbs,ud_verbs,self \
		sh -c 'UCX_NET_DEVICES=sdr_$(hostname):1 exec "$@"' - "$(command -v sdr_mpi_allreduce)" "$ROUNDS" "$WORDS"
}

setup() {
	ranks_up sdr_mpi_allreduce
	write_agent
	net_path rtt=25 loss=1
}

# Whatever the algorithm, a rank cannot learn the sums from less than one vector.
test_allreduce() {
	sums_are_right $((ROUNDS * WORDS * 8)) run_ranks
}
