#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Trimming, incast, ECMP and sharing with TCP, through Linux routers, at 100 Mb/s.
#   SDR_PARTS  runs only these, of: trims repair incast reordering ecmp cubic
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest $SHAPED_SHIFT
# shellcheck source=tests/guest/lib/fabric.sh
. "$TOP/tests/guest/lib/fabric.sh"

readonly BDP_BYTES=312500

stream_mbps() {
	calculate "$(stream_kbps "$1") / 1000"
}

trims() {
	local share name
	for share in 1 5; do
		name="$share% trimmed"
		peer_up sdr
		parameter max_rate 100 && parameter congestion_control fixed && lock_code none
		router_bottleneck 100 $BDP_BYTES 25
		on r sdr-rdma switch to_a --parent 1:1 --random-trim $share% >/dev/null
		stream_start
		figure "$name" sdr Mb/s "$(stream_mbps "$WINDOW_SECONDS")"
		on r sdr-rdma switch to_a --random-trim 0 >/dev/null
		pause 0.2
		figure "$name, resends for a trim" sdr ratio \
			"$(calculate "$(counter b retransmits) / $(switch_value to_a trimmed)")"
		figure "$name, timeouts" sdr count "$(counter b timeouts)"
		stream_stop
		parameter congestion_control auto && parameter max_rate 0 && parameter policy_mode auto

		[[ -n $(peers rxe) ]] || continue
		peer_up rxe
		net_path rate=100 rtt=25
		on r tc qdisc change dev to_b root handle 1: netem limit 100000 delay 12500us loss $share%
		figure "$name" rxe Mb/s "$(rdma_goodput ib_write_bw)"
	done
}

# One message in twenty is trimmed, and none waits for another, so the p99 is the median and one repair.
repair() {
	local test=(chrt -f 1 rdma_perf -T latency -s 4K -r 500K -n 300 -w 10 --json)
	peer_up sdr
	parameter max_rate 100 && parameter congestion_control fixed && lock_code none
	router_bottleneck 100 $BDP_BYTES 25
	on r sdr-rdma switch to_a --parent 1:1 --random-trim 5% >/dev/null
	server_start a "${test[@]}"
	client_run b "${test[@]}" "$(addr a)" >/dev/null
	figure "5% trimmed, time to repair" sdr "round trips" \
		"$(grep '^{' "$STATE/server.log" | jq '(.p99_ns - .p50_ns) / 25e3 | round / 1e3')"
	parameter congestion_control auto && parameter max_rate 0 && parameter policy_mode auto
}

# incast_once NAME: 4 MiB from each of 8 hosts.
incast_once() {
	local host ports=() timeouts=0
	for host in a "${SENDERS[@]}"; do ports+=("$(device "$host"):$(gid_index "$host")"); done
	figure "$1" sdr "times the ideal" \
		"$(calculate "$(sdr_incast $((4 << 20)) "${ports[@]}") / ($((32 << 20)) * 8 / 100)")"
	for host in "${SENDERS[@]}"; do timeouts=$((timeouts + $(counter "$host" timeouts))); done
	figure "$1, timeouts" sdr count $timeouts
}

incast() {
	SENDERS=(b c d e f g h i)
	peer_up sdr "${SENDERS[@]:1}"
	router_bottleneck 100 262144 0
	on r sdr-rdma switch to_a --parent 1:1 --limit 229376 --trim-threshold 229376 \
		--control-limit 32768 --ecn-threshold 0 >/dev/null
	incast_once "incast, trimming"
	figure "incast, trimming, packets trimmed" sdr count "$(switch_value to_a trimmed)"
	figure "incast, trimming, control lost" sdr count "$(switch_value to_a control_dropped)"
	devices_up
	router_bottleneck 100 262144 0
	incast_once "incast, drop-tail"
}

reordering() {
	peer_up sdr
	net_path rate=100 rtt=25 jitter=2.5
	stream_start
	pause 1
	figure "reordering by 20% of the round trip" sdr Mb/s "$(stream_mbps "$WINDOW_SECONDS")"
	figure "reordering, resent needlessly" sdr % \
		"$(calculate "100 * $(counter a drop_duplicate) / $(counter b port_xmit_packets)")"
	stream_stop
}

# routes_used: how many of the four carry data in the next half second.
routes_used() {
	local counters=(/sys/class/net/path{0..3}/statistics/tx_bytes) before
	before=$(on r cat "${counters[@]}")
	pause 0.5
	on r cat "${counters[@]}" | paste - <(echo "$before") | awk '$1 - $2 > 100000 {n++} END {print n + 0}'
}

ecmp() {
	local hole
	peer_up sdr
	ecmp_up 25 25
	parameter paths 1
	stream_start
	pause 1
	figure "one path of 25 Mb/s" sdr Mb/s "$(stream_mbps 2)"
	parameter paths 16
	pause 2
	figure "four paths of 25 Mb/s" sdr Mb/s "$(stream_mbps 4)"
	for hole in path ports; do
		black_hole add $hole
		pause 0.125
		figure "black hole of $hole, after 5 round trips" sdr Mb/s "$(stream_mbps 0.25)"
		[[ $hole == path ]] || figure "black hole of ports, routes that the others reach" sdr count "$(routes_used)"
		black_hole delete $hole
		pause 1
		figure "black hole of $hole, healed" sdr Mb/s "$(stream_mbps 1)"
	done
	stream_stop
	for hole in path ports; do
		devices_up
		black_hole add $hole
		stream_start
		pause 1
		figure "black hole of $hole, from the start" sdr Mb/s "$(stream_mbps 2)"
		stream_stop
		black_hole delete $hole
	done
}

cubic() {
	local before
	peer_up sdr
	router_bottleneck 100 $BDP_BYTES 25
	on a iperf3 -s -1 -B "$(addr a)" >/dev/null &
	stream_start
	on b iperf3 -c "$(addr a)" -C cubic -O 3 -t "$WINDOW_SECONDS" -J >"$STATE/tcp" &
	before=$!
	pause 3
	figure "sharing a link" sdr Mb/s "$(stream_mbps "$WINDOW_SECONDS")"
	wait $before
	figure "sharing a link" cubic Mb/s "$(jq '.end.sum_received.bits_per_second / 1e3 | round / 1e3' "$STATE/tcp")"
	stream_stop
}

for part in ${SDR_PARTS:-trims repair incast reordering ecmp cubic}; do
	$part
done
