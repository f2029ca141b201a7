# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The sender's own qdisc is the bottleneck.
# kernels: 6.12 6.1
# tier: full
# part: network
# shellcheck source=tests/guest/lib/fabric.sh
. "$TOP/tests/guest/lib/fabric.sh"

setup() {
	MTU=1500 net_up
}

# queue MBIT BYTES: on b, with new flows.
queue() {
	devices_up
	on r tc qdisc replace dev to_b root netem delay 200ms
	on b tc -batch - <<-END
		$(no_qdisc eth_b)
		qdisc add dev eth_b root handle 1: $(shaper "$1" "$2")
	END
}

# queue_value JQ-EXPRESSION: of b's qdiscs.
queue_value() {
	on b tc -s -j qdisc show dev eth_b | jq "$1"
}

# The first flight is twice this buffer, and leaves at sixteen times its rate.
test_pushes_back_before_it_drops() {
	queue 4 48000
	stream_start
	wait_for_bytes $((PLACED + 2000000))
	stream_stop
	expect "packets dropped" "$(queue_value '.[0].drops')" -eq 0
}

# The others are the TCP connection of perftest, and what the device sends outside a flow.
test_ports_are_one_flow_to_fq() {
	queue 4 1000000
	on b tc qdisc add dev eth_b parent 1:1 fq
	stream_start
	wait_for_bytes $((PLACED + 500000))
	stream_stop
	expect "flows" "$(queue_value '.[1].flows')" -le 6
}

test_module_is_unloaded_with_packets_queued() {
	queue 4 1000000
	stream_start
	on b tc qdisc change dev eth_b root handle 1: tbf rate 16kbit burst 3100 limit 1000000
	pause 0.5
	stream_stop
	expect "packets queued" "$(queue_value '.[0].qlen')" -gt 0
	modprobe -r sdr_rdma
	modprobe sdr_rdma
}
