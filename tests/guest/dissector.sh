# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The Wireshark dissector reads what the module sends, and finds in it what the test asked for.
# kernels: 6.12
# tier: full
# part: host
# timeout: 900
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

# One line a frame, and one column a field, whose values in a batch are split by commas.
TABLE=/run/fields.tsv
FIELDS=(sdr.{segment.{op,msn,offset,len,total},parity.{code,m},ack.max_packet,block.arrived,ho.txn}
	sdr.{hello.max_packet,notice.qpn,notice_ack.id,datagram.qkey,echo.magic,trimmed,other_version} _ws.lua.error _ws.malformed)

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
	HOME=/run unprivileged tshark -n -X lua_script:/run/sdr_rdma.lua -r /run/capture.pcap \
		-T fields -E header=y "${FIELDS[@]/#/-e}" >$TABLE
}

# values FIELD: each value that it has in the capture, once.
values() {
	awk -F '\t' -v field="$1" 'NR == 1 {for (i = 1; i <= NF; i++) if ($i == field) column = i; next}
		!column {exit 1} $column != "" {print $column}' $TABLE | tr , '\n' | sort -u | paste -sd ' '
}

test_no_packet_defeats_it() {
	local field found
	for field in _ws.lua.error _ws.malformed sdr.other_version; do
		found=$(values $field)
		expect $field "$found" = ''
	done
}

test_losses_are_shown() {
	local field
	for field in sdr.trimmed sdr.ho.txn sdr.block.arrived sdr.notice.qpn sdr.notice_ack.id; do
		expect $field "$(values $field)" != ''
	done
}

test_fields_have_the_values_that_were_sent() {
	expect code "$(values sdr.parity.code)" = 2
	expect parity "$(values sdr.parity.m)" = 2
	expect Q_Key "$(values sdr.datagram.qkey)" = 0x11111111
	expect magic "$(values sdr.echo.magic)" = 0x53445245
	expect "largest packet in hellos" "$(values sdr.hello.max_packet)" = 8972
	expect "largest packet in ACKs" "$(values sdr.ack.max_packet)" = 8972
}

# The first five columns are the segments'. Operation 1 is SEND.
test_segments_lie_within_their_messages() {
	expect "messages, and their end" "$(awk -F '\t' 'NR > 1 {
		split($2, msn, ","); split($3, offset, ","); split($4, len, ","); split($5, total, ",")
		for (i = split($1, op, ","); i > 0; i--) if (op[i] == 1 && total[i] == 40000) {
			if (!seen[msn[i]]++) messages++
			if (offset[i] + len[i] > end) end = offset[i] + len[i]
		}} END {print messages, end}' $TABLE)" = '20 40000'
}
