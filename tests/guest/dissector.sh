# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The Wireshark dissector reads what the module sends, and finds in it what the test asked for.
# kernels: 6.12
# tier: full
# part: host
# timeout: 900
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

FIELDS=(sdr.{segment.{op,msn,offset,len,total},parity.{code,m},ack.max_packet,block.arrived,ho.txn}
	sdr.{hello.max_packet,notice.qpn,notice_ack.id,datagram.qkey,echo.{magic,encryption},trimmed,other_version}
	sdr.{type,key_id,sender_id,sealed,restart.type} _ws.lua.error _ws.malformed)

# The table that "values" reads.
ENCRYPTION=off

# dissect on|off: captures both directions at b, which is behind a trimming port. /run/on.tsv or
# /run/off.tsv gets one line a frame, and one column a field, whose values in a batch are split by commas.
dissect() {
	local capture file=/run/$1.pcap
	net_up
	devices_up
	parameter encryption "$1"
	lock_code mds 4 2
	net_path rtt=2
	ip netns exec b tcpdump -U -Z root -B 16384 -i eth_b -w "$file" udp port 4792 2>"$file.log" &
	capture=$!
	wait_until 120 grep -qs listening "$file.log"
	pair ibv_ud_pingpong -d @dev@ -g @gid@ -s 100 -n 1 -e
	tc -n r qdisc delete dev to_b root
	on r sdr-rdma switch to_b --random-trim 20% --repair on
	pair rdma_perf -T latency -s 40000 -r 10M -n 20 -w 0 --grace 60
	sdr-rdma doctor --rate 1M "$(addr b)"
	# tcpdump is handed what it has captured once a second.
	sleep 2
	# New devices answer the old flow's packets with RESTART.
	devices_up
	tcpdump -Z root -r "$file" -w "$STATE/again" -c 20 "dst $(addr b) and udp[9] = 1"
	on r sdr_replay "$STATE/again" to_b
	sleep 2
	kill $capture
	wait $capture
	chmod 644 "$file"
	cp "$file" /out/
	# Wireshark runs no Lua for root.
	HOME=/run unprivileged tshark -n -X lua_script:/run/sdr_rdma.lua -r "$file" \
		-T fields -E header=y "${FIELDS[@]/#/-e}" >"/run/$1.tsv"
}

setup() {
	install -m 644 "$TOP/userspace-tools/wireshark/sdr_rdma.lua" /run/
	dissect on
	dissect off
}

# values FIELD: each value that it has in the capture, once.
values() {
	awk -F '\t' -v field="$1" 'NR == 1 {for (i = 1; i <= NF; i++) if ($i == field) column = i; next}
		!column {exit 1} $column != "" {print $column}' /run/$ENCRYPTION.tsv | tr , '\n' | sort -u | paste -sd ' '
}

# absent FIELD...
absent() {
	local field found
	for field; do
		found=$(values "$field")
		expect "$field with encryption $ENCRYPTION" "$found" = ''
	done
}

# present FIELD...
present() {
	local field
	for field; do
		expect "$field with encryption $ENCRYPTION" "$(values "$field" | wc -w)" -gt 0
	done
}

test_no_packet_defeats_it() {
	for ENCRYPTION in on off; do
		absent _ws.lua.error _ws.malformed sdr.other_version
	done
}

test_headers_are_shown_in_both_modes() {
	local type types
	for ENCRYPTION in on off; do
		types=$(values sdr.type)
		for type in 1 2 4 5 6 7 9 10 11; do
			[[ " $types " == *" $type "* ]] || fail "no packet of type $type with encryption $ENCRYPTION"
		done
		present sdr.trimmed sdr.sender_id sdr.restart.type
		expect code "$(values sdr.parity.code)" = 2
		expect parity "$(values sdr.parity.m)" = 2
		expect magic "$(values sdr.echo.magic)" = 0x53445245
	done
}

test_sealed_bodies_are_opaque() {
	ENCRYPTION=on
	expect "key id" "$(values sdr.key_id)" -gt 0
	expect "the echo's mode" "$(values sdr.echo.encryption)" = 1
	present sdr.sealed
	absent sdr.{segment.op,ack.max_packet,ho.txn,hello.max_packet,notice.qpn,notice_ack.id,datagram.qkey}
}

test_clear_bodies_are_shown() {
	expect "key id" "$(values sdr.key_id)" = 0
	expect "the echo's mode" "$(values sdr.echo.encryption)" = 0
	absent sdr.sealed
	present sdr.{ho.txn,block.arrived,notice.qpn,notice_ack.id}
}

test_fields_have_the_values_that_were_sent() {
	expect "Q_Keys of the ping-pong and of the doctor's rdma_cm" "$(values sdr.datagram.qkey)" = '0x11111111 0x80010000'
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
		}} END {print messages, end}' /run/off.tsv)" = '20 40000'
}
