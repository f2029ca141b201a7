# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A stateful firewall, and a one-to-one NAT as on cloud machines.
# kernels: 6.12
# tier: full
# part: network
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

test_firewall_that_opens_only_our_port() {
	net_up
	devices_up
	net_path rtt=5 loss=1
	on r nft -f - <<-END
		table inet firewall {
			chain forward {
				type filter hook forward priority 0; policy drop
				ct state invalid counter drop
				ct state established,related accept
				udp dport 4792 accept
				counter
			}
		}
	END
	transfer_on_both_versions
	connect_and_ping
	expect "packets that the firewall dropped" \
		"$(on r nft -j list ruleset | jq '[.. | .packets? // empty] | add')" -eq 0
}

# Each host has only its private address, and the router carries only public ones.
test_one_to_one_nat() {
	local host
	net_up
	devices_up
	for host in a b; do
		on $host ip route add 198.51.100.0/24 via "10.0.$(host_number $host).254"
		on $host ip route add 2001:db8::/64 via "fd00:$(host_number $host)::fe"
	done
	on r nft -f - <<-END
		table inet cloud {
			chain private {
				type filter hook forward priority 0
				ct status dnat accept
				drop
			}
			chain inbound {
				type nat hook prerouting priority dstnat
				dnat ip to ip daddr map { 198.51.100.1 : 10.0.1.1, 198.51.100.2 : 10.0.2.1 }
				dnat ip6 to ip6 daddr map { 2001:db8::1 : fd00:1::1, 2001:db8::2 : fd00:2::1 }
			}
			chain outbound {
				type nat hook postrouting priority srcnat
				snat ip to ip saddr map { 10.0.1.1 : 198.51.100.1, 10.0.2.1 : 198.51.100.2 }
				snat ip6 to ip6 saddr map { fd00:1::1 : 2001:db8::1, fd00:2::1 : 2001:db8::2 }
			}
		}
	END
	expect_failure 'no reply' sdr_packets echo "$(addr b)"
	parameter peer_map 10.0.1.1=198.51.100.1,10.0.2.1=198.51.100.2,fd00:1::1=2001:db8::1,fd00:2::1=2001:db8::2
	for IP_VERSION in 4 6; do
		transfer
		connect_and_ping
	done
}
