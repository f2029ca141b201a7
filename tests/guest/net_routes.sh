# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Addresses, routes and what packets look like on the way.
# kernels: 6.12
# tier: full
# part: network
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

# The second byte of the transport header is its type.
DATA='udp[9] = 1'
ACK='udp[9] = 4'

setup() {
	net_up
	devices_up
}

source_ports() {
	capture_lines "$1" | awk '{print $2}' | sort -u | wc -l
}

test_marks_and_ports() {
	captured transfer
	expect "data packets" "$(capture_count "$DATA")" -gt 0
	expect "data without DSCP 10, ECT(0) and DF" "$(capture_count "$DATA and (ip[1] != 0x2a or ip[6] != 0x40)")" -eq 0
	expect ACKs "$(capture_count "$ACK and ip[1] = 0x48")" -gt 0
	expect "packets to other ports" "$(capture_count 'udp and not dst port 4792')" -eq 0
	expect "source ports" "$(source_ports "$DATA and src $(addr a)")" -gt 1
}

test_one_path_and_another_dscp() {
	parameter paths 1
	parameter dscp_data 20
	devices_up
	captured connect_and_ping
	expect "packets from other ports" "$(capture_count 'udp and not src port 4792')" -eq 0
	expect "data with DSCP 20" "$(capture_count "$DATA and ip[1] = 0x52")" -gt 0
	parameter paths 16
}

test_own_traffic_class_wins() {
	captured perftest ib_write_bw -s 4096 -n 20 --tclass=96
	expect "data packets" "$(capture_count "$DATA")" -gt 0
	expect "packets in another class" "$(capture_count 'udp and ip[1] & 0xfc != 96')" -eq 0
}

test_acks_take_the_class_of_their_data() {
	server_start b ib_write_bw -d @dev@ -x @gid@ -F -s 4096 -n 20
	captured client_run a ib_write_bw -d @dev@ -x @gid@ -F -s 4096 -n 20 --tclass=184 "$(addr b)"
	expect "ACKs in that class" "$(capture_count "$ACK and src $(addr b) and ip[1] = 184")" -gt 0
	expect "other ACKs" "$(capture_count "$ACK and src $(addr b) and ip[1] != 184")" -eq 0
}

test_within_one_device() {
	local port
	for IP_VERSION in 4 6; do
		port=sdr_a:$(gid_index a)
		carries a 50000 sdr_verify -a "$port" -b "$port" --messages 32 mixed
	done
}

sent_bytes() {
	echo "$(<"/sys/class/net/$1/statistics/tx_bytes")"
}

test_multipath_route_is_sprayed() {
	local first second
	ip -n r link add to_a2 address 02:00:00:01:00:fe mtu 9000 up type veth peer name eth_a2 mtu 9000 netns 1
	ip -n r -batch - <<-END
		address add 10.1.0.254/24 dev to_a2
		address add fd01::fe/64 dev to_a2 nodad
	END
	ip -batch - <<-END
		link set eth_a2 up
		address add 10.1.0.1/24 dev eth_a2
		address add fd01::1/64 dev eth_a2 nodad
		# IPv6 finds no neighbour in a link's first second or two.
		neighbour replace fd01::fe lladdr 02:00:00:01:00:fe dev eth_a2
		route add 10.0.2.1 nexthop via 10.0.1.254 nexthop via 10.1.0.254
		route add fd00:2::1 nexthop via fd00:1::fe nexthop via fd01::fe
	END
	sysctl -qw net.ipv{4,6}.fib_multipath_hash_policy=1
	for IP_VERSION in 4 6; do
		first=$(sent_bytes eth_a) second=$(sent_bytes eth_a2)
		with_ports timeout 200 sdr_verify --messages 128 mixed
		expect "bytes on the first link" $(($(sent_bytes eth_a) - first)) -gt 20000
		expect "bytes on the second link" $(($(sent_bytes eth_a2) - second)) -gt 20000
	done
	sysctl -qw net.ipv{4,6}.fib_multipath_hash_policy=0
	ip link delete eth_a2
}

test_two_devices_in_one_namespace() {
	net_up shared
	devices_up
	transfer_on_both_versions
	expect "packets that reached the wrong device" $(($(counter a drop_no_flow) + $(counter b drop_no_flow))) -eq 0
}

test_taken_port_is_reported() {
	devices_down
	on b ip link add holder up type vxlan id 1 dstport 4792
	expect_failure 'in use' on b rdma link add sdr_b type sdr netdev eth_b
	on b ip link delete holder
	devices_up
}
