#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# How soon rdma_cm connections are up on a long, lossy path, and whether many of them leak.
# shellcheck source=tests/bench/guest/lib/bench.sh
. "$(dirname "$0")/lib/bench.sh"
enter_guest 2
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

readonly rtt_ms=180 count=300 cycles=10000 times=$STATE/times
# shellcheck disable=SC2034 # For the programs that "connections" starts.
TIME_LIMIT=3000

# report WHAT COLUMN
report() {
	local name="$rtt_ms ms, 5% loss, $1" sorted
	mapfile -t sorted < <(cut -d ' ' -f "$2" "$times" | sort -g)
	figure "$name, median" sdr ms "${sorted[count / 2]:-}"
	figure "$name, p99" sdr ms "${sorted[count * 99 / 100 - 1]:-}"
	figure "$name, within five round trips" sdr % \
		"$(calculate "100 * $(awk -v column="$2" "\$column <= 5 * $rtt_ms" "$times" | wc -l) / $count")"
}

# Adds up the counts in "INDEX: DEVICE: KIND COUNT KIND COUNT...".
object_count() {
	objects | awk '{for (i = 4; i <= NF; i += 2) sum += $i} END {print sum + 0}'
}

peer_up sdr
before=$(object_count)
router_path 100 $rtt_ms loss 5%
connections $count >"$times"
report established 1
report "first message acknowledged" 2

for port in to_a to_b; do tc -n r qdisc replace dev $port root netem delay 0; done
connections $cycles >"$times"
figure "no delay, connect and close" sdr cycles "$(wc -l <"$times")"
sleep 5
left=$(($(object_count) - before))
figure "no delay, left after them" sdr objects $left
expect "objects left" $left -eq 0
