# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The dcp qdisc at a bottleneck: it trims and marks, and keeps its parent's books right.
# kernels: 6.12 debug 6.1
# tier: full
# part: network
# shellcheck source=tests/guest/lib/fabric.sh
. "$TOP/tests/guest/lib/fabric.sh"

setup() {
	net_up
	devices_up
	lock_code none
	# A sender that heeds the marks may never fill the queue.
	parameter max_rate 20
	parameter congestion_control fixed
}

test_full_queue_under_tbf() {
	on r tc -batch - <<-END
		qdisc replace dev to_b root handle 1: tbf rate 5mbit burst 18100 limit 100000
		qdisc add dev to_b parent 1:1 dcp
	END
	on r sdr-rdma switch to_b --trim-threshold 30000 --ecn-threshold 9000 >/dev/null
	perftest ib_send_bw -e -s 65536 -n 16 >/dev/null
	expect "packets trimmed" "$(switch_value to_b trimmed)" -gt 0
	expect "control packets dropped" "$(switch_value to_b control_dropped)" -eq 0
	expect "marks that reached the sender" "$(counter a ecn_marks)" -gt 0
	expect "qdiscs with no backlog" "$(on r tc -s qdisc show dev to_b | grep -c 'backlog 0b 0p')" -eq 2
}
