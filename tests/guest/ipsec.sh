# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Packets follow the kernel's xfrm policies. The module's own encryption is off, so that only ESP
# can hide a payload.
# kernels: 6.12 debug
# tier: full
# part: network
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

# new_keys: a random key and salt for each source address. GCM is broken if two states that send
# share one, or if a state is added again with its old one. Outside a test, leave this to IKE.
new_keys() {
	local source
	declare -gA KEYS
	for source in "$(addr a 4)" "$(addr a 6)" "$(addr b 4)" "$(addr b 6)"; do
		KEYS[$source]=0x$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')
	done
}

# protect HOST PEER MODE: our port's traffic must use ESP, both ways and on both IP versions.
protect() {
	local version here there gcm="mode $3 flag esn replay-window 1024 aead rfc4106(gcm(aes))"
	for version in 4 6; do
		here=$(addr "$1" $version) there=$(addr "$2" $version)
		on "$1" ip -batch - <<-END
			xfrm state add src $here dst $there proto esp spi 0x10$(host_number "$1") $gcm ${KEYS[$here]} 128
			xfrm state add src $there dst $here proto esp spi 0x10$(host_number "$2") $gcm ${KEYS[$there]} 128
			xfrm policy add src $here dst $there proto udp dport 4792 dir out tmpl src $here dst $there proto esp mode $3
			xfrm policy add src $there dst $here proto udp dport 4792 dir in tmpl src $there dst $here proto esp mode $3
		END
	done
}

unprotect() {
	on "$1" ip xfrm policy flush
	on "$1" ip xfrm state flush
}

setup() {
	net_up
	devices_up
	parameter encryption off
}

# This shows that the later captures could see a payload, and leaves flows with cached routes.
test_payload_is_visible_without_it() {
	for IP_VERSION in 4 6; do
		captured connect_and_ping
		expect payloads "$(capture_payloads)" -gt 0
	done
}

hides_everything() {
	trap 'unprotect a; unprotect b' EXIT
	new_keys
	protect a b "$1"
	protect b a "$1"
	for IP_VERSION in 4 6; do
		captured connect_and_ping
		expect payloads "$(capture_payloads)" -eq 0
		expect "clear packets" "$(capture_count udp)" -eq 0
		expect "ESP packets" "$(capture_count esp)" -gt 10
		expect "packets marked trimmable" "$(capture_count 'ip[1] & 0xfc != 0 or (esp and ip6[0:2] & 0xfc0 != 0)')" -eq 0
		transfer
	done
}

test_transport_mode() {
	hides_everything transport
}

test_tunnel_mode() {
	hides_everything tunnel
}

refused_by_policy() {
	(($(on b cat /proc/net/xfrm_stat | awk '$1 == "XfrmInTmplMismatch" {print $2}') >= $1))
}

test_clear_packets_are_dropped() {
	net_up
	devices_up
	new_keys
	protect b a transport
	sdr_packets datagram "$(addr b 4)" --count 3
	sdr_packets datagram "$(addr b 6)" --count 3 --batch
	wait_until 20 refused_by_policy 4
	expect "packets that reached the device" "$(counter b port_rcv_packets)" -eq 0
}
