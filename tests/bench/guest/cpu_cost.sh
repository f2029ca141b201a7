#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# What one CPU of 10^9 instructions a second achieves as both ends and the router, with no shaping.
# The programs wait for completion events, since polling would take the only CPU.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
if [[ -z ${GUEST_KERNEL:-} ]]; then
	MODULES=$("$(dirname "$0")/../../../scripts/guest-kernel" siw)/siw.ko || exit
	export MODULES
fi
enter_guest 0

# rdma_figure bandwidth|message_rate|latency TOOL ARGUMENT...: in Mb/s, millions a second or
# microseconds. Prints nothing if the run fails.
rdma_figure() {
	local kind=$1 tool=$2 output scale=1
	shift 2
	[[ $kind != bandwidth ]] || scale=1000
	[[ $(<"$STATE/type") != siw ]] || set -- -R "$@"
	if output=$(perftest "$tool" --output="$kind" --report_gbits "$@" 2>&1); then
		awk -v scale=$scale 'NF == 1 && $1 ~ /^[0-9.]+$/ {printf "%.5g\n", $1 * scale; exit}' <<<"$output"
	else
		head -n 5 <<<"$output" >&2
	fi
}

tcp_bulk() {
	local output
	server_start b iperf3 -s -1 -B @addr@
	# In a pipe, the start of jq would take a tenth of the run's CPU.
	output=$(client_run a iperf3 -c "$(addr b)" -B @addr@ -J -C cubic -l 1M -n 1G)
	jq '.end.sum_received.bits_per_second // empty | . / 1e3 | round / 1e3' <<<"$output"
}

# Each peer runs for about a second or more: sdr_rdma moves 1 GiB, as TCP does, and the slow ones less.
# perftest's server calibrates its clock as it ends, which keeps the client waiting for some 10 ms.
bulk() {
	local count=200
	[[ $(<"$STATE/type") != sdr ]] || count=1024
	rdma_figure bandwidth "$1" -e -s 1048576 -n $count -t 16
}

for mtu in 1500 9000; do
	for peer in $(peers sdr rxe siw cubic); do
		MTU=$mtu peer_up "$peer"
		if [[ $peer == cubic ]]; then
			figure "1 MiB SEND, MTU $mtu" cubic Mb/s "$(tcp_bulk)"
			continue
		fi
		figure "1 MiB SEND, MTU $mtu" "$peer" Mb/s "$(bulk ib_send_bw)"
		figure "1 MiB READ, MTU $mtu" "$peer" Mb/s "$(bulk ib_read_bw)"
		((mtu == 9000)) || continue
		figure "64-byte READ rate" "$peer" M/s "$(rdma_figure message_rate ib_read_bw -e -s 64 -n 20000)"
		figure "64-byte SEND rate" "$peer" M/s "$(rdma_figure message_rate ib_send_bw -e -s 64 -n 20000)"
		figure "64-byte SEND latency" "$peer" us "$(rdma_figure latency ib_send_lat -e -s 64 -n 1000)"
	done
done

for peer in $(peers sdr cubic); do
	MTU=9000 peer_up "$peer"
	modprobe sdr_test_pieces
	if [[ $peer == cubic ]]; then
		figure "1 MiB SEND, MTU 9000, in pieces" cubic Mb/s "$(tcp_bulk)"
	else
		figure "1 MiB SEND, MTU 9000, in pieces" sdr Mb/s "$(bulk ib_send_bw)"
		figure "1 MiB READ, MTU 9000, in pieces" sdr Mb/s "$(bulk ib_read_bw)"
	fi
	modprobe -r sdr_test_pieces
done

for peer in $(peers sdr); do
	MTU=9000 peer_up sdr
	lock_code mds 32 4
	net_path_batched 1
	figure "1 MiB SEND, MTU 9000, MDS (32,4), 1% loss" sdr Mb/s "$(bulk ib_send_bw)"
done
