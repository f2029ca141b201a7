# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Devices on each kind of interface, and changes to an interface while its device is in use.
# kernels: 6.12
# tier: full
# part: network

# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

PORT=/sys/class/infiniband/sdr_a/ports/1

setup() {
	modprobe -a 8021q bridge macvlan dummy
	modprobe bonding max_bonds=0
	fresh_network
}

fresh_network() {
	local link
	net_down
	for link in upper alone; do
		[[ ! -e /sys/class/net/$link ]] || ip link delete $link
	done
	net_up
	devices_up
}

# Takes the device and the addresses from eth_a.
strip_host_a() {
	fresh_network
	rdma link delete sdr_a
	ip address flush dev eth_a
	ip -6 route flush dev eth_a
}

# configure INTERFACE [HOST]: gives it the addresses and routes of a.
configure() {
	on "${2:-a}" ip -batch - <<-END
		link set $1 up
		address add $(addr a 4)/24 dev $1
		address add $(addr a 6)/64 dev $1 nodad
		route add 10.0.0.0/16 via 10.0.1.254
		route add fd00::/16 via fd00:1::fe
	END
}

# tell_router ADDRESS MAC: rdma_cm matches neighbours by interface index in any namespace, so if
# the router had to ask, the answer could end a connection of b.
tell_router() {
	on r ip neighbour replace "$1" lladdr "$2" dev to_a
}

# add_device INTERFACE [HOST]
add_device() {
	on "${2:-a}" rdma link add sdr_a type sdr netdev "$1"
	wait_until 60 device_is_ready a
}

# ping_between SERVER-HOST ADDRESS CLIENT-HOST: checked SENDs, READs and WRITEs over rdma_cm.
ping_between() {
	server_start "$1" rping -s -a "$2" -V -C 5 -S 20000
	client_run "$3" rping -c -a "$2" -V -C 5 -S 20000
}

# Host a is the server in one of them, because only a server looks up the GID of a datagram.
check_traffic() {
	carries a 100000 ping_between "${1:-a}" "$(addr a 4)" b
	carries a 100000 ping_between b "$(addr b 6)" "${1:-a}"
}

has_gid() {
	grep -qs "^0000:0000:0000:0000:0000:ffff:$1\$" $PORT/gids/?
}

lacks_gid() {
	! has_gid "$1"
}

# Checked traffic from a to b, in passes, until the process $TRAFFIC is ended or fails.
start_traffic() {
	: >"$STATE/verify.log"
	with_ports exec sdr_verify --seconds 3600 --messages 50 mixed >"$STATE/verify.log" 2>&1 &
	TRAFFIC=$!
	wait_until 120 passes_exceed 0
}

passes() {
	grep -c 'right$' "$STATE/verify.log" || true
}

passes_exceed() {
	kill -0 "$TRAFFIC" || fail "the traffic broke: $(<"$STATE/verify.log")"
	(($(passes) > $1))
}

# under_traffic COMMAND...: the pass that it meets, and the next one, must be right.
under_traffic() {
	start_traffic
	"$@"
	wait_until 120 passes_exceed $(($(passes) + 1))
	kill "$TRAFFIC"
}

add_and_remove_address() {
	ip address add 10.0.1.2/24 dev eth_a
	wait_until 30 has_gid 0a00:0102
	ip address delete 10.0.1.2/24 dev eth_a
	wait_until 30 lacks_gid 0a00:0102
}

test_address_changes() {
	under_traffic add_and_remove_address
	ip address add 10.0.1.2/24 dev eth_a
	wait_until 30 has_gid 0a00:0102
	tell_router 10.0.1.2 "$(</sys/class/net/eth_a/address)"
	carries a 100000 ping_between a 10.0.1.2 b
}

active_mtu() {
	ibv_devinfo -d sdr_a | awk '$1 == "active_mtu:" {print $2}'
}

shrink_mtu() {
	ip link set eth_a mtu 1500
	on r ip link set to_a mtu 1500
}

test_mtu_changes() {
	expect "MTU at 9000" "$(active_mtu)" -eq 4096
	under_traffic shrink_mtu
	expect "MTU at 1500" "$(active_mtu)" -eq 1024
}

port_is() {
	[[ $(<$PORT/state) == *"$1" ]]
}

# The router's end goes down, which takes the carrier from a and leaves its addresses.
flap() {
	on r ip link set to_a down
	wait_until 30 port_is DOWN
	on r ip link set to_a up
	wait_until 30 port_is ACTIVE
}

watch_events() {
	stdbuf -oL ibv_asyncwatch -d sdr_a >"$STATE/events" 2>&1 &
	wait_until 30 grep -q 'async event FD' "$STATE/events"
}

test_link_flap() {
	watch_events
	under_traffic flap
	wait_until 30 grep -q IBV_EVENT_PORT_ACTIVE "$STATE/events"
	expect events "$(grep -o 'PORT_[A-Z]*' "$STATE/events" | xargs)" = "PORT_ERR PORT_ACTIVE"
}

test_speed_is_the_interfaces() {
	expect rate "$(cut -d' ' -f1 $PORT/rate)" -eq $(($(</sys/class/net/eth_a/speed) / 1000))
}

test_unusable_gid_is_refused() {
	ip -6 address flush dev eth_a scope link
	# GID 0 is made from the MAC address, and now belongs to no address of the interface.
	server_start a ibv_ud_pingpong -d sdr_a -g 0
	IP_VERSION=6 expect_failure 'remote address' run_on b ibv_ud_pingpong -d sdr_b -g @gid@ "$(addr a 4)"
	server_stop
	grep 'Failed to create AH' "$STATE/server.log"
	dmesg | grep 'sdr_a: GID 0 .* does not have that IPv6 address'
}

tag_router() {
	on r ip -batch - <<-END
		address flush dev to_a
		link add tagged link to_a up type vlan id 7
		address add 10.0.1.254/24 dev tagged
		address add fd00:1::fe/64 dev tagged nodad
	END
}

test_vlan() {
	strip_host_a
	tag_router
	ip link add upper link eth_a type vlan id 7
	configure upper
	add_device upper
	check_traffic
	# That device serves the interface beneath the VLAN too.
	expect_failure 'File exists' rdma link add second type sdr netdev eth_a
}

test_vlan_in_a_container() {
	strip_host_a
	tag_router
	ip netns add c
	ip link add upper link eth_a netns c type vlan id 7
	on c ip link set lo up
	configure upper c
	add_device upper c
	check_traffic c
	ip netns delete c
	wait_until 30 test ! -e /sys/class/infiniband/sdr_a
}

test_macvlan() {
	local mac=02:00:00:00:01:02
	strip_host_a
	ip link add upper link eth_a address $mac type macvlan mode bridge
	tell_router "$(addr a 4)" $mac
	tell_router "$(addr a 6)" $mac
	configure upper
	add_device upper
	check_traffic
}

test_bridge() {
	strip_host_a
	ip link add upper mtu 9000 type bridge
	ip link set eth_a master upper
	configure upper
	add_device upper
	check_traffic

	rdma link add sdr_port type sdr netdev eth_a
	expect "MAC address" "$(</sys/class/net/upper/address)" = "$(</sys/class/net/eth_a/address)"
	expect "distinct GUIDs" "$(sort -u /sys/class/infiniband/sdr_{a,port}/node_guid | wc -l)" -eq 2
}

test_bond() {
	strip_host_a
	ip link add upper mtu 9000 type bond mode active-backup
	ip link set eth_a down
	ip link set eth_a master upper
	configure upper
	add_device upper
	check_traffic
}

test_dummy_within_one_host() {
	strip_host_a
	ip link add alone type dummy
	configure alone
	add_device alone
	carries a 100000 ping_between a "$(addr a 4)" a
	carries a 100000 ping_between a "$(addr a 6)" a
}

# removal COMMAND...: it must not wait for the processes that have the device open.
removal() {
	local status=0
	fresh_network
	watch_events
	start_traffic
	timeout 60 "$@"
	wait_until 30 test ! -e /sys/class/infiniband/sdr_a
	wait_until 30 grep -q IBV_EVENT_DEVICE_FATAL "$STATE/events"
	wait "$TRAFFIC" || status=$?
	expect "status of the traffic" $status -eq 1
}

test_device_deleted_in_use() {
	removal rdma link delete sdr_a
}

test_interface_deleted_in_use() {
	removal ip link delete eth_a
}
