#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Trimming, incast, ECMP and sharing with TCP, through Linux routers, at 100 Mb/s.
#   SDR_PARTS  runs only these, of: trims repair incast reordering ecmp cubic host_queue
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest 1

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
		run_flows sdr a b --seconds "$RUN_SECONDS"
		figure "$name" sdr Mb/s "$(result sdr .mbps)"
		figure "$name, resends for a trim" sdr ratio \
			"$(calculate "$(counter b retransmits) / $(switch_value to_a trimmed)")"
		figure "$name, timeouts" sdr count "$(counter b timeouts)"
		parameter congestion_control auto && parameter max_rate 0 && parameter policy_mode auto

		[[ -n $(peers rxe) ]] || continue
		peer_up rxe
		router_path 100 25
		on r tc qdisc change dev to_b root netem limit 100000 delay 12500us loss $share%
		figure "$name" rxe Mb/s "$(goodput rxe)"
	done
}

# One message in twenty is trimmed, and none waits for another, so the p99 is the median and one repair.
repair() {
	local test=(chrt -f 1 rdma_perf -T latency -s 1K -r 125K -n 300 -w 0 --json)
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
	run_flows sdr a "${SENDERS[*]}" --size $((4 << 20)) --bytes $((4 << 20))
	figure "$1" sdr "times the ideal" "$(result sdr 'select(.complete) | 100 / .mbps')"
	figure "$1, timeouts" sdr count "$(total timeouts "${SENDERS[@]}")"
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
	peer_up sdr "${SENDERS[@]:1}"
	router_bottleneck 100 262144 0
	incast_once "incast, drop-tail"
}

reordering() {
	peer_up sdr
	router_path 100 25 2.5ms
	figure "reordering by 20% of the round trip" sdr Mb/s "$(goodput sdr)"
	figure "reordering, resent needlessly" sdr % \
		"$(calculate "100 * $(counter b drop_duplicate) / $(counter a port_xmit_packets)")"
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

# share CASE: one flow and one of CUBIC start together, from b to a.
share() {
	run_flows cubic a b --seconds "$RUN_SECONDS" &
	run_flows sdr a b --seconds "$RUN_SECONDS"
	wait $!
	figure "$1" sdr Mb/s "$(result sdr .mbps)"
	figure "$1" cubic Mb/s "$(result cubic .mbps)"
}

cubic() {
	peer_up sdr
	router_path 100 25
	share "sharing the router's queue"
}

# The sender's own link is the bottleneck.
host_queue() {
	peer_up sdr
	router_path 1000 40
	on b tc -batch - <<-END
		qdisc add dev eth_b root handle 1: $(shaper 50 262144)
		qdisc add dev eth_b parent 1:1 fq_codel
	END
	share "sharing the host's fq_codel, 50 Mb/s, 40 ms"
}

for part in ${SDR_PARTS:-trims repair incast reordering ecmp cubic host_queue}; do
	$part
done
