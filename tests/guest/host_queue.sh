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

# queue MBIT BYTES: on b, with new flows. tbf would split GSO packets, which then have no owner.
queue() {
	devices_up
	on r tc qdisc replace dev to_b root netem delay 200ms
	on b tc -batch - <<-END
		$(no_qdisc eth_b)
		qdisc add dev eth_b root handle 1: htb default 1
		class add dev eth_b parent 1: classid 1:1 htb rate $1mbit quantum 1514
		qdisc add dev eth_b parent 1:1 bfifo limit $2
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

# Only data reaches this fq, by its DSCP. ACKs keep their own hashes on purpose.
test_ports_are_one_flow_to_fq() {
	queue 4 1000000
	on b tc -batch - <<-END
		class add dev eth_b parent 1: classid 1:2 htb rate 4mbit quantum 1514
		qdisc add dev eth_b parent 1:2 fq
		filter add dev eth_b parent 1: protocol ip u32 match ip dsfield 0x28 0xfc flowid 1:2
	END
	stream_start
	wait_for_bytes $((PLACED + 500000))
	stream_stop
	expect "flows" "$(queue_value '.[] | select(.kind == "fq").flows')" -eq 1
}

test_module_is_unloaded_with_packets_queued() {
	queue 4 1000000
	stream_start
	on b tc class change dev eth_b classid 1:1 htb rate 16kbit quantum 1514
	pause 0.5
	stream_stop
	expect "packets queued" "$(queue_value '.[0].qlen')" -gt 0
	modprobe -r sdr_rdma
	modprobe sdr_rdma
}
