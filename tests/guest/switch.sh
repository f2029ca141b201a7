# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The dcp qdisc on a router: trimming, header-only retransmission, and its options.
# kernels: 6.12 backports
# tier: quick
# part: network
# shellcheck source=tests/guest/lib/fabric.sh
. "$TOP/tests/guest/lib/fabric.sh"

setup() {
	net_up
	devices_up
	lock_code none
	# As the root, it gets whole segmentation batches with their checksums still to do.
	on r tc qdisc add dev to_b root dcp
}

transfer() {
	perftest ib_send_bw -e -s 65536 -n 16 >/dev/null
}

# each_trim_is_resent OPTION...: a fifth of the packets to b is trimmed.
each_trim_is_resent() {
	local trimmed received resent
	trimmed=$(on r sdr-rdma switch to_b --random-trim 20% "$@" --json | jq .trimmed)
	received=$(counter b ho_received)
	resent=$(counter a ho_retransmits)
	transfer
	trimmed=$(($(switch_value to_b trimmed) - trimmed))
	expect "packets trimmed" $trimmed -gt 0
	expect "headers received" $(($(counter b ho_received) - received)) -eq $trimmed
	expect "packets resent for a header" $(($(counter a ho_retransmits) - resent)) -gt 0
	expect "damaged packets" "$(counter b port_rcv_errors)" -eq 0
}

stale_and_repaired() {
	each_trim_is_resent --repair off --trim-size 128
	each_trim_is_resent --repair on --trim-size 206
}

test_trims_ipv4() {
	stale_and_repaired
}

test_trims_ipv6() {
	IP_VERSION=6 stale_and_repaired
}

test_other_traffic_is_unharmed() {
	local trimmed
	trimmed=$(on r sdr-rdma switch to_b --random-trim 100% --json | jq .trimmed)
	# With the DSCP of trimmable packets.
	server_start b iperf3 -s -1
	client_run a iperf3 -c "$(addr b)" -u -l 1400 -k 50 -b 5M --dscp 10 -J >"$STATE/udp"
	expect "datagrams lost" "$(jq .end.sum.lost_packets "$STATE/udp")" -eq 0
	expect "packets trimmed" "$(switch_value to_b trimmed)" -eq "$trimmed"
}

test_bad_options_change_nothing() {
	local options='del(.control_sent, .data_waiting, .control_waiting)' before
	before=$(on r sdr-rdma switch to_b --json | jq "$options")
	expect_failure 'trim threshold' on r sdr-rdma switch to_b --weight 3 --limit 20000
	expect_failure '128 to 1024' on r sdr-rdma switch to_b --trim-size 127
	expect_failure 'must differ' on r sdr-rdma switch to_b --dscp-control 10
	expect_failure '0 to 63' on r sdr-rdma switch to_b --dscp-data 64
	expect_failure 'weight' on r sdr-rdma switch to_b --weight 0
	expect options "$(on r sdr-rdma switch to_b --json | jq "$options")" = "$before"
}

# Moves b's link to a VLAN, so it comes last. A new link may lose IPv6's first solicitation, and
# ibv_modify_qp does not wait for the second, so the neighbours are static.
test_trims_on_a_vlan() {
	devices_down
	ip -n r -batch - <<-END
		address flush dev to_b
		link add tagged link to_b up type vlan id 7
		address add 10.0.2.254/24 dev tagged
		address add fd00:2::fe/64 dev tagged nodad
		neighbour replace fd00:2::1 lladdr 02:00:00:00:02:01 dev tagged
	END
	ip -n b -batch - <<-END
		address flush dev eth_b
		link set eth_b down
		link set eth_b name trunk
		link set trunk up
		link add eth_b link trunk up type vlan id 7
		address add 10.0.2.1/24 dev eth_b
		address add fd00:2::1/64 dev eth_b nodad
		neighbour replace fd00:2::fe lladdr 02:00:00:00:02:fe dev eth_b
		route add default via 10.0.2.254
		route add default via fd00:2::fe
	END
	on r tc qdisc replace dev to_b root handle 2: dcp
	devices_up
	IP_VERSION=6 each_trim_is_resent --repair off
	each_trim_is_resent --repair on
}
