# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Addresses and firewalls with which rping fails. doctor names the cause, and its remedy works.
# kernels: 6.12
# tier: full
# part: network
# shellcheck source=tests/guest/lib/remedy.sh
. "$TOP/tests/guest/lib/remedy.sh"

fresh() {
	net_up
	devices_up
	parameter peer_map none
	ip link delete service 2>/dev/null || true
}

# filter HOOK RULE: on the router.
filter() {
	on r nft -f - <<<"table inet ${1// /_} { chain only { type ${1% *} hook ${1#* } priority 0; $2; }; }"
}

test_masquerade() {
	fresh
	filter 'nat postrouting' 'oifname to_b masquerade'
	for IP_VERSION in 4 6; do
		rping_fails "$(addr b)"
		mend "^nat packets from $(addr a) reach the peer from (10.0.2.254|fd00:2::fe)" "$(addr b)"
		works "$(addr b)"
	done
	expect "peers kept" "$(parameter peer_map)" = 10.0.1.1=10.0.2.254,fd00:1::1=fd00:2::fe
	expect_failure 'already the outside address of 10.0.1.1' sdr-rdma map 10.0.1.2 10.0.2.254
	expect_failure 'one address is IPv4' sdr-rdma map 10.0.1.2 fd00::1
}

# a has no route to b's own address.
test_dnat() {
	local outside=198.51.100.2
	fresh
	ip route replace $outside via 10.0.1.254
	ip route delete 10.0.0.0/16
	filter 'nat prerouting' "ip daddr $outside dnat ip to $(addr b)"
	filter 'nat postrouting' "ip saddr $(addr b) snat ip to $outside"
	rping_fails $outside "$(addr b)"
	LOGIN=$outside mend "^nat the peer is behind NAT" $outside
	expect_failure "problem +nat .*Name it as $(addr b) " sdr-rdma doctor $outside
	mend '^exchange .*no route' "$(addr b)"
	works "$(addr b)"
}

# on_dummy HOST ADDRESS: as the source of all its routes. The name needs quoting.
on_dummy() {
	local n
	n=$(host_number "$1")
	on "$1" ip link add "$DUMMY" up type dummy
	on "$1" ip address add "$2" dev "$DUMMY"
	on "$1" ip route replace 10.0.0.0/16 via "10.0.$n.254" src "$2" metric "$n"
	on r ip route add "$2" via "$(addr "$1")"
}

test_own_address_on_a_dummy_interface() {
	local DUMMY=service
	fresh
	on_dummy a 10.0.9.1
	rping_fails "$(addr b)"
	expect_failure 'problem +route +10.0.9.1 is on service' sdr-rdma doctor "$(addr b)"
	sdr-rdma up service
	rping_fails "$(addr b)"
	mend '^route 10.0.9.1 is on service, but the route to 10.0.2.1 leaves by eth_a' "$(addr b)"
	sdr-rdma down service
	works "$(addr b)"
}

test_peers_address_on_a_dummy_interface() {
	# shellcheck disable=SC2016
	local DUMMY='$(id);"x' LOGIN=10.0.9.2
	fresh
	on_dummy b $LOGIN
	mend '^port .* refuses UDP port' $LOGIN
	rping_fails $LOGIN
	mend '^exchange .*its route to this host leaves by eth_b' $LOGIN
	works $LOGIN
}

# The reply to an echo passes, but the peer's own packets go to port 4792.
test_firewall_that_opens_one_direction() {
	fresh
	filter 'filter forward' 'oifname to_a udp dport 4792 drop'
	rping_fails "$(addr b)"
	expect_failure 'problem +exchange +the peer answers echoes, but not rdma_cm' sdr-rdma doctor "$(addr b)"
}

test_firewall_that_passes_one_source_port() {
	fresh
	filter 'filter forward' 'udp dport 4792 udp sport != { 4792, 65535 } drop'
	for IP_VERSION in 4 6; do
		works "$(addr b)"
	done
}

test_hop_that_drops_data() {
	fresh
	filter 'filter forward' 'ip dscp 10 drop'
	rping_fails "$(addr b)"
	expect_failure 'problem +exchange +rdma_cm connects, but data does not get through: a message of 64' \
		sdr-rdma doctor "$(addr b)"
}

# The second byte of a packet is its type. These three carry data.
test_way_back_that_carries_only_a_little() {
	fresh
	filter 'filter forward' 'oifname to_a udp dport 4792 @th,72,8 { 1, 2, 8 } quota over 12 kbytes drop'
	net_cut_small_batches
	expect_failure 'problem +exchange .*a message of 32 KiB' sdr-rdma doctor "$(addr b)"
	rping_fails "$(addr b)"
}

test_narrow_hop_that_drops_fragments() {
	fresh
	filter 'filter prerouting' 'ip length > 1300 drop; ip frag-off & 0x3fff != 0 drop'
	net_cut_small_batches
	net_path rtt=5
	works "$(addr b)"
}

# Such a veth passes a batch of long packets, but not a lone one.
test_veth_whose_ends_have_different_mtus() {
	fresh
	ip -n r link set to_b mtu 1437
	for IP_VERSION in 4 6; do
		works "$(addr b)"
	done
}
