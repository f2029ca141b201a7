#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# One-way delay of paced messages on a path of 100 Mb/s and 180 ms, counted from when each was due.
# Where a peer cannot carry the load, the run ends 10 s after the last message was due. Its p99 is
# then a lower bound, and a second figure gives the share that never arrived.
#   SDR_LOADS    KIB:MBITS words, in place of the usual ones
#   SDR_LOSSES   per cent, likewise
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest 0

# measure PEER KIB MBITS LOSS
measure() {
	local per_1000_s=$(($3 * 1000000000 / ($2 * 8192))) name="$2 KiB at $3 Mb/s, $4% loss" result='' count rank
	# A p99 needs a hundred samples.
	count=$((per_1000_s * RUN_SECONDS / 1000))
	# Without priority, a wake-up can wait for the task that fills idle time.
	local test=(chrt -f 1 rdma_perf -T latency -s "$2K" -r "$3M" -n $((count < 100 ? 100 : count))
		-w 0 --json)
	[[ $1 == sdr ]] || test+=(-C "$1")
	peer_up "$1"
	router_path 100 180 loss "$4%"
	net_cut_small_batches
	server_start b "${test[@]}"
	run_on a "${test[@]}" "$(addr b)" >/dev/null || true
	server_status || true
	result=$(grep '^{' "$STATE/server.log") || cat "$STATE/server.log" >&2
	for rank in p50 p99; do
		figure "$name, one-way $rank" "$1" ms "$(jq ".${rank}_ns / 1e4 | round / 100" <<<"$result")"
	done
	result=$(jq 'select(.undelivered > 0) | 100 * .undelivered / .samples' <<<"$result")
	[[ -z $result ]] || figure "$name, never arrived" "$1" % "$result"
}

for peer in $(peers sdr cubic bbr); do
	for load in ${SDR_LOADS:-1:50 64:50 1024:50 64:5}; do
		for loss in ${SDR_LOSSES:-0 1 5}; do
			measure "$peer" "${load%:*}" "${load#*:}" "$loss"
		done
	done
done
