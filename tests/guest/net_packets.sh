# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Hand-made packets: malformed ones, echoes, and those that a switch has trimmed.
# kernels: 6.12 backports
# tier: quick
# part: network
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

# to_a KIND ARGUMENT...
to_a() {
	on r sdr_packets "$1" "$(addr a)" "${@:2}"
}

# frame_to_a KIND ARGUMENT...: the same as whole frames, whose checksum nothing has vouched for.
frame_to_a() {
	to_a "$@" --interface to_a --mac 02:00:00:00:01:01 --source "$(addr b)"
}

setup() {
	net_up
	devices_up
	parameter encryption off
}

test_malformed_packets_are_counted_by_reason() {
	local kind size reason
	while read -r IP_VERSION kind size reason; do
		counts a "drop_$reason" 3 to_a "$kind" --size "$size" --count 3
	done <<-END
		4 data 0 short_header
		6 data 1 short_header
		4 data 47 short_header
		6 other-version 100 version
		4 bad-header 1000 header_crc
		6 bad-payload 8000 payload_crc
		4 unknown-type 100 malformed
		6 data 20000 malformed
		4 data 48 no_flow
		4 data 9188 no_flow
		6 datagram 100 no_qp
		4 echo 23 short_header
		6 bad-echo 100 malformed
	END
	expect port_rcv_errors "$(counter a port_rcv_errors)" -eq 30
	# Only the six that name an unknown flow may be answered, each with a bare header.
	expect "packets sent in answer" "$(counter a port_xmit_packets)" -le 6
	expect "words sent in answer" "$(counter a port_xmit_data)" -eq $((12 * $(counter a port_xmit_packets)))
	dmesg | grep 'sdr_a: fd00:1::fe sent wire version 66, but this host speaks version 2'
}

# The sizes put packet boundaries inside the skb's fragments, and across them.
test_each_packet_of_a_batch_arrives_whole() {
	counts a drop_no_qp 60 to_a datagram --size 1001 --count 60 --batch
	IP_VERSION=6 counts a drop_no_qp 15 to_a datagram --size 4001 --count 15 --batch
}

test_only_datagrams_need_the_udp_checksum() {
	counts a drop_no_qp 1 frame_to_a datagram
	counts a drop_payload_crc 1 frame_to_a datagram --bad-checksum
	counts a drop_no_flow 1 frame_to_a data --bad-checksum
}

test_echo() {
	expect reply "$(to_a echo --size 24)" = 'bytes=24 version=2 received=24 max_packet=8972'
	expect reply "$(IP_VERSION=6 to_a echo --size 20000)" = 'bytes=24 version=2 received=20000 max_packet=8952'
}

# A packet that names no flow has passed IP, UDP and the header's check.
trimmed_packets_arrive() {
	local repaired cut
	for IP_VERSION in 4 6; do
		for repaired in nothing:128 ip:207 lengths:128 all:256; do
			cut=${repaired#*:}
			counts a drop_no_flow 4 "$@" data --size 8000 --count 4 --cut "$cut" --repaired "${repaired%:*}"
		done
	done
}

test_trimmed_packets() {
	trimmed_packets_arrive frame_to_a
}

test_trimmed_packets_behind_gro() {
	net_gro
	trimmed_packets_arrive frame_to_a
}

tagged_frame_to_a() {
	local addresses=([4]='10.7.0.1 --source 10.7.0.2' [6]='fd07::1 --source fd07::2')
	# shellcheck disable=SC2086 # Several words.
	on r sdr_packets "$1" ${addresses[IP_VERSION]} "${@:2}" --interface tagged --mac 02:00:00:00:01:01
}

test_trimmed_packets_on_a_vlan() {
	ip -n r link add tagged link to_a up type vlan id 7
	ip -batch - <<-END
		link add tagged link eth_a up type vlan id 7
		address add 10.7.0.1/24 dev tagged
		address add fd07::1/64 dev tagged nodad
	END
	trimmed_packets_arrive tagged_frame_to_a
}

test_with_encryption_none_is_taken_or_answered() {
	local kind sent
	parameter encryption on
	sent=$(counter a port_xmit_packets)
	for kind in data datagram; do
		counts a drop_wrong_mode 3 to_a $kind --count 3
	done
	expect "packets sent" "$(counter a port_xmit_packets)" -eq "$sent"
	expect "lines in the log" "$(dmesg | grep -c 'sdr_a: .* has encryption off')" -eq 1
}

test_traffic_still_flows() {
	transfer
}
