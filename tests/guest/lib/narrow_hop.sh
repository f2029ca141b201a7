# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A hop with a smaller MTU, which drops IP fragments.
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

# network MTU icmp|silent: tbf cuts GSO batches up before the router.
network() {
	MTU=$1 net_up
	devices_up
	net_path rate=50 rtt=5
	on r nft -f - <<-END
		table inet hop {
			counter fragments {}
			chain input {
				type filter hook prerouting priority -500
				ip frag-off & 0x3fff != 0 counter name fragments drop
				exthdr frag exists counter name fragments drop
			}
			chain output {
				type filter hook output priority 0
				$([[ $2 == icmp ]] || echo 'icmp type destination-unreachable drop; icmpv6 type packet-too-big drop')
			}
		}
	END
}

# hop add|delete MTU: on the router's way to b.
hop() {
	ip -n r route "$1" "$(addr b)" dev to_b mtu lock "$2"
}

# packets_are MTU: less IPv6 and UDP, the 28 bytes by which parity is longer, and a cut of 128.
packets_are() {
	local bytes
	bytes=$(rdma_stat -d sdr_a -i 10ms --json | jq '[.devices[].peers[].max_packet_bytes] | max')
	((bytes <= $1 && bytes > $1 - 48 - 28 - 128))
}

has_grown() {
	transfer
	packets_are "$1"
}

# crosses MTU HOP icmp|silent start|middle
crosses() {
	echo "IPv${IP_VERSION:-4}: $*"
	network "$1" "$3"
	[[ $4 == middle ]] || hop add "$2"
	with_ports timeout 200 sdr_verify --messages 64 --seconds 2 mixed >/dev/null &
	if [[ $4 == middle ]]; then
		wait_until 60 counter_is_at_least a port_xmit_data 50000
		hop add "$2"
	fi
	wait $!
	transfer
	wait_until 10 packets_are "$2"
	hop delete "$2"
	wait_until 60 has_grown "$1"
	expect fragments "$(on r nft -j list counter inet hop fragments | jq '.nftables[1].counter.packets')" -eq 0
}
