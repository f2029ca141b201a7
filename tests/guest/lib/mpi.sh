# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Open MPI with a rank on each host.

# Debian's defaults leave UCX out, and Open MPI uses it only on Mellanox devices unless told "any".
# shellcheck disable=SC2034,SC2054 # For mpi_run; the commas are in a value.
MPI_VERBS=(--mca btl self --mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any -x UCX_TLS=rc_verbs,ud_verbs,self
	-x UCX_IB_PCI_RELAXED_ORDERING=on)

# Each host gets a daemon of its own, as a machine would, but from this stand-in for ssh.
write_agent() {
	cat >"$STATE/agent" <<-'END'
		#!/bin/sh
		host=$1
		shift
		exec ip netns exec "$host" unshare --uts sh -c "hostname $host; export UCX_NET_DEVICES=sdr_$host:1; $*"
	END
	chmod +x "$STATE/agent"
}

# mpi_run MPIRUN-ARGUMENT...: every host needs a namespace of its own.
mpi_run() {
	write_agent
	run_on a mpirun --allow-run-as-root --host "$(net_hosts | paste -sd,)" --bind-to none \
		--mca plm_rsh_agent "$STATE/agent" --mca plm_rsh_no_tree_spawn 1 --mca routed direct \
		--mca mpi_yield_when_idle 1 --mca mtl ^ofi,psm,psm2 "$@"
}
