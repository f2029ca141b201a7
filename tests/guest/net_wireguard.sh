# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Encryption by a WireGuard tunnel.
# kernels: 6.12
# tier: full
# part: network
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

# tunnel HOST PEER: wg0, and an Ethernet interface "overlay" that runs through it.
tunnel() {
	local n peer
	n=$(host_number "$1") peer=$(host_number "$2")
	on "$1" ip -batch - <<-END
		address flush dev eth_$1 scope global
		address add 10.0.$n.2/24 dev eth_$1
		route add 10.0.0.0/16 via 10.0.$n.254
		link add wg0 up type wireguard
		address add 192.168.7.$n/24 dev wg0
		link add overlay up type vxlan id 7 remote 192.168.7.$peer dstport 4789 dev wg0
	END
	on "$1" wg set wg0 listen-port 51820 private-key "$STATE/key_$1" \
		peer "$(wg pubkey <"$STATE/key_$2")" endpoint "10.0.$peer.2:51820" allowed-ips 0.0.0.0/0,::/0
}

# device_on HOST PEER INTERFACE: gives INTERFACE the host's usual addresses, and a device.
device_on() {
	on "$1" ip -batch - <<-END
		address add $(addr "$1" 4) dev $3
		address add $(addr "$1" 6) dev $3 nodad
		route add $(addr "$2" 4) dev $3 src $(addr "$1" 4)
		route add $(addr "$2" 6) dev $3
	END
	on "$1" rdma link add "sdr_$1" type sdr netdev "$3"
	wait_until 20 device_is_ready "$1"
}

# devices_on INTERFACE: until the case ends, since a's tunnel is in the initial namespace.
devices_on() {
	MTU=1500 net_up
	trap 'devices_down; ip link delete wg0' EXIT
	tunnel a b
	tunnel b a
	echo sdr >"$STATE/type"
	device_on a b "$1"
	device_on b a "$1"
}

setup() {
	modprobe -a ib_uverbs rdma_ucm
	umask 077
	wg genkey >"$STATE/key_a"
	wg genkey >"$STATE/key_b"
}

only_the_tunnel_was_seen() {
	expect "tunnel packets" "$(capture_count 'udp port 51820')" -gt 40
	expect "other packets" "$(capture_count 'udp and not port 51820')" -eq 0
}

test_verbs_on_the_tunnel_itself() {
	devices_on wg0
	captured transfer_on_both_versions
	only_the_tunnel_was_seen
}

# The RDMA core's connection manager takes RoCE devices only on Ethernet interfaces.
test_connection_manager_on_an_overlay() {
	devices_on overlay
	for IP_VERSION in 4 6; do
		captured connect_and_ping
		expect payloads "$(capture_payloads)" -eq 0
		only_the_tunnel_was_seen
	done
	transfer
}
