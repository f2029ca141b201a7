# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Encryption by a WireGuard tunnel.
# kernels: 6.12
# tier: full
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

# tunnel HOST PEER: the hosts' usual addresses move into a tunnel between two others.
tunnel() {
	local n
	n=$(host_number "$1")
	on "$1" ip -batch - <<-END
		address flush dev eth_$1 scope global
		address add 10.0.$n.2/24 dev eth_$1
		route add 10.0.0.0/16 via 10.0.$n.254
		link add wg0 up type wireguard
		address add $(addr "$1" 4) dev wg0
		address add $(addr "$1" 6) dev wg0 nodad
		route add $(addr "$2" 4) dev wg0
		route add $(addr "$2" 6) dev wg0
	END
	on "$1" wg set wg0 listen-port 51820 private-key "$STATE/key_$1" \
		peer "$(wg pubkey <"$STATE/key_$2")" endpoint "10.0.$(host_number "$2").2:51820" \
		allowed-ips "$(addr "$2" 4),$(addr "$2" 6)"
}

setup() {
	local host
	MTU=1500 net_up
	umask 077
	wg genkey >"$STATE/key_a"
	wg genkey >"$STATE/key_b"
	tunnel a b
	tunnel b a
	modprobe -a ib_uverbs rdma_ucm
	echo sdr >"$STATE/type"
	for host in a b; do
		on $host rdma link add sdr_$host type sdr netdev wg0
		wait_until 20 device_is_ready $host
	done
}

test_devices_on_the_tunnel() {
	for IP_VERSION in 4 6; do
		captured connect_and_ping
		expect payloads "$(capture_payloads)" -eq 0
		expect "tunnel packets" "$(capture_count 'udp port 51820')" -gt 40
		expect "clear packets" "$(capture_count 'udp port 4792')" -eq 0
		transfer
	done
}
