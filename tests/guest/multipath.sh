# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# One QP over the ECMP routes of a Linux router.
# kernels: 6.12
# tier: full
# part: network
# shellcheck source=tests/guest/lib/fabric.sh
. "$TOP/tests/guest/lib/fabric.sh"

setup() {
	net_up
	ecmp_up 25 10
	devices_up
}

path_bytes() {
	on r cat /sys/class/net/path{0..3}/statistics/tx_bytes
}

# paths_used: how many paths carry more than control packets while 4 MiB are sent.
paths_used() {
	path_bytes >"$STATE/before"
	perftest ib_send_bw -e -s 65536 -n 64 >/dev/null
	path_bytes | paste - "$STATE/before" | awk '$1 - $2 > 50000 {n++} END {print n + 0}'
}

# The hash has a random key: 16 ports leave one of four paths out once in 25 boots.
test_sprays() {
	expect "paths used" "$(paths_used)" -ge 3
}

test_one_path() {
	parameter paths 1
	expect "paths used" "$(paths_used)" -eq 1
	parameter paths 16
}

test_black_hole_from_the_start() {
	devices_up
	black_hole add ports
	perftest ib_send_bw -e -s 65536 -n 64 >/dev/null
	expect "packets lost" "$(counter a lost_packets)" -gt 0
	black_hole delete ports
}
