# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What the tests of rdma_stat's summary and metrics share.
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

# all_peers_are LIMITS [ARGUMENT...]: there are peers, and each one's limit matches the expression.
all_peers_are() {
	rdma_stat --json "${@:2}" | jq -e --arg limits "^($1)\$" \
		'.summary | length > 0 and all(.limited_by | test($limits))' >/dev/null
}

# totals_match_the_ports: for idle flows from a to b that have seen all the loss of their ports.
# A packet that b rebuilt saved nothing if it had been resent already, or if it then came after all.
totals_match_the_ports() {
	# shellcheck disable=SC2016 # These variables are jq's.
	holds '.devices | map(.counters |= (map({(.counter): .value}) | add)) as [$a, $b] |
		def total(key): $a.peers | map(.[key]) | add;
		total("lost_packets") == $a.counters.lost_packets and total("lost_packets") > 0 and
		total("resent_packets") == $a.counters.retransmits and
		total("parity_bytes") == $a.counters.ec_parity_bytes and
		total("rebuilt_packets") <= $b.counters.ec_recovered and
		total("rebuilt_packets") >= ($b.counters.ec_recovered / 2 | floor)' rdma_stat -c --json
}

# send_steadily RATE: messages from a to b, until server_stop.
send_steadily() {
	local load=(rdma_perf -T latency -s 32K -r "$1" -n 1000000)
	TIME_LIMIT=600 server_start b "${load[@]}"
	{ TIME_LIMIT=600 run_on a "${load[@]}" "$(addr b)" || true; } &>/dev/null &
	wait_until 60 has_sent 500000
}

has_sent() {
	rdma_stat -d sdr_a -i 10ms --json | jq -e "[.devices[].peers[].sent_bytes] | add > $1" >/dev/null
}
