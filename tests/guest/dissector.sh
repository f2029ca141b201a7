# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The Wireshark dissector reads what the module sends, and finds in it what the test asked for.
# kernels: 6.12
# tier: full
# timeout: 900
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

PACKETS=/run/packets.json

# Both directions at b, which is behind a trimming port. Wireshark runs no Lua for root.
setup() {
	local capture
	net_up
	devices_up
	lock_code mds 4 2
	net_path rtt=2
	ip netns exec b tcpdump -U -Z root -B 16384 -i eth_b -w /run/capture.pcap udp port 4792 2>/run/tcpdump.log &
	capture=$!
	wait_until 120 grep -qs listening /run/tcpdump.log
	pair ibv_ud_pingpong -d @dev@ -g @gid@ -s 100 -n 1 -e
	tc -n r qdisc delete dev to_b root
	on r sdr-rdma switch to_b --random-trim 20% --repair on
	pair rdma_perf -T latency -s 40000 -r 10M -n 20 -w 0 --grace 60
	sdr-rdma doctor --rate 1M "$(addr b)"
	# tcpdump is handed what it has captured once a second.
	sleep 2
	kill $capture
	wait $capture
	install -m 644 "$TOP/userspace-tools/wireshark/sdr_rdma.lua" /run/
	chmod 644 /run/capture.pcap
	cp /run/capture.pcap /out/
	HOME=/run unprivileged tshark -n -X lua_script:/run/sdr_rdma.lua -r /run/capture.pcap -T json \
		--no-duplicate-keys >$PACKETS
}

# values FIELD: each value that it has in the capture, once.
values() {
	jq -r --arg field "$1" '[.. | objects | .[$field] // empty] | flatten | unique | join(" ")' $PACKETS
}

test_no_packet_defeats_it() {
	expect "Lua errors" "$(grep -ciE 'lua error|malformed|other_version' $PACKETS)" -eq 0
}

test_each_type_is_read() {
	local field
	for field in segment.op parity.k ack.serial block.arrived ho.txn hello.qpn datagram.qkey echo.token; do
		[[ -n $(values sdr.$field) ]] || fail "no packet has sdr.$field"
	done
	grep -q '"sdr.trimmed"' $PACKETS || fail "no packet is marked as trimmed"
}

test_fields_have_the_values_that_were_sent() {
	expect code "$(values sdr.parity.code)" = 2
	expect parity "$(values sdr.parity.m)" = 2
	expect Q_Key "$(values sdr.datagram.qkey)" = 0x11111111
	expect magic "$(values sdr.echo.magic)" = 0x53445245
	expect "largest packet" "$(values sdr.hello.max_packet)" = "$(values sdr.ack.max_packet)"
}

test_segments_reach_the_end_of_each_message() {
	holds '[.. | objects | select(.["sdr.segment.op"] == "1")] | group_by(.["sdr.segment.msn"]) |
		length == 20 and all(.[0]["sdr.segment.total"] == "40000" and
			(map((.["sdr.segment.offset"] | tonumber) + (.["sdr.segment.len"] | tonumber)) | max) == 40000)' \
		cat $PACKETS
}
