# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Every byte is right and in order on a path that loses, reorders, duplicates and corrupts.
# kernels: 6.12 6.1 backports rt
# tier: quick
# part: device
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# verify SEED ARGUMENT...
verify() {
	with_ports sdr_verify --messages "$(amount 32 2048)" --seed "$@"
}

setup() {
	net_up
	devices_up
	net_path_hostile
}

test_uncoded() {
	lock_code none
	rises a retransmits rises b drop_duplicate rises b placed_held_bytes verify 1
}

test_uncoded_relaxed_ipv6() {
	lock_code none
	IP_VERSION=6 rises a retransmits verify 2 --relaxed
}

# netem corrupts only the linear part of an skb, where a payload is only without scatter-gather.
test_corrupt_payloads() {
	lock_code none
	ethtool -K eth_a sg off >/dev/null
	net_path rtt=10 jitter=2 loss=3 reorder=5 duplicate=3 corrupt=5
	rises b drop_payload_crc verify 8
	ethtool -K eth_a sg on >/dev/null
	net_path_hostile
}

test_xor_relaxed() {
	lock_code xor
	rises b ec_recovered verify 3 --relaxed
}

test_mds_ipv6() {
	lock_code mds
	IP_VERSION=6 rises b ec_recovered verify 4
}

keep_switching() {
	local code
	while [[ ! -e $STATE/stop ]]; do
		for code in none xor mds; do
			parameter current_policy $code
			sleep 0.05
		done
	done
}

test_code_switched_under_traffic() {
	lock_code none
	keep_switching &
	local switching=$!
	rises a ec_switches verify 5
	: >"$STATE/stop"
	wait $switching
	rm "$STATE/stop"
}

test_automatic() {
	parameter policy_mode auto
	rises b ec_recovered verify 6
}

test_automatic_relaxed_small_packets() {
	MTU=1500 net_up
	devices_up
	net_path_hostile
	IP_VERSION=6 rises b ec_recovered verify 7 --relaxed
	expect "groups that decoded wrongly" "$(counter b ec_decode_errors)" -eq 0
}
