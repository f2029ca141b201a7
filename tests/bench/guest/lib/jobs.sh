# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What the benchmarks of real jobs share: their path, and the settings that TCP gets.
#   SDR_RATE  Mb/s, 200 by default, since a guest that encrypts for every host cannot fill 1 Gb/s
#   SDR_LOSS  per cent in each direction, 1 by default
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "${BASH_SOURCE[0]}")/bench.sh"

RATE=${SDR_RATE:-200}
RTT=80
# shellcheck disable=SC2034 # For the benchmarks.
LOSS=${SDR_LOSS:-1}
export TIME_LIMIT=7200

# tune_tcp PEER HOST...: besides its buffers, TCP keeps its window while idle. It knows no peer yet.
tune_tcp() {
	local host
	[[ $1 != sdr ]] || return 0
	# CUBIC is so slow here that the kernel would take NFS for hung.
	[[ $1 != cubic ]] || sysctl -qw kernel.hung_task_timeout_secs=0
	sysctl -qw net.core.{r,w}mem_max=268435456 net.ipv4.tcp_allowed_congestion_control='reno cubic bbr'
	for host in "${@:2}"; do
		on "$host" sysctl -qw net.ipv4.tcp_congestion_control="$1" net.ipv4.tcp_slow_start_after_idle=0 \
			net.ipv4.tcp_no_metrics_save=1
	done
}

# job_hosts PEER [MORE-HOSTS...]: a new network, with no delay or loss yet.
job_hosts() {
	peer_up "$@"
	tune_tcp "$1" a b "${@:2}"
	net_cut_small_batches
}

# job_path LOSS
job_path() {
	router_path "$RATE" $RTT loss "$1%"
}

# transport PEER: what NFS and NVMe-oF call it.
transport() {
	if [[ $1 == sdr ]]; then echo rdma; else echo tcp; fi
}
