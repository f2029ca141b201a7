# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What someone on the path can learn from a capture, and do with it.
# kernels: 6.12
# tier: quick
# part: network
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

# The router hands a's multicast to b. Only a locked code brings parity on a path with no loss.
network() {
	MTU=1500 net_up
	devices_up
	lock_code mds 4 2
	net_path rtt=2
	tc -n r -batch - <<-END
		qdisc add dev to_a ingress
		filter add dev to_a ingress protocol ip u32 match ip dst 239.1.2.3 action mirred egress redirect dev to_b
		filter add dev to_a ingress protocol ipv6 u32 match ip6 dst ff0e::123 action mirred egress redirect dev to_b
	END
}

# Exporting or importing a key saves it, and the next file in this guest must find none.
key() {
	sdr-rdma key "$1"
	rm /etc/sdr-rdma.key
}

setup() {
	network
	key export >"$STATE/token"
}

# marked_start: sends each kind of traffic, and leaves its QPs ready for more.
marked_start() {
	coproc MARKED { sdr_marked "sdr_a:$(gid_index a)" "sdr_b:$(gid_index b)" /run/netns/b "$(addr b)"; }
	sed '/^sent$/Q' <&"${MARKED[0]}" >"$STATE/markers"
	expect markers "$(wc -l <"$STATE/markers")" -eq 13
}

# marked_finish: fails if anything has reached those QPs.
marked_finish() {
	local input=${MARKED[1]} pid=$MARKED_PID
	exec {input}>&-
	wait "$pid"
}

marked_traffic() {
	marked_start
	marked_finish
	# No counter tells when the notices of the QPs' ends have been answered.
	sleep 1
}

# markers_in FILE: the kinds of traffic whose markers it holds.
markers_in() {
	basenc --base16 -w0 "$1" | awk 'NR == 1 {hex = $0; next} index(hex, $2) {print $1}' - "$STATE/markers" | xargs
}

all_markers() {
	cut -d ' ' -f 1 "$STATE/markers" | xargs
}

# opens TYPE...: every packet of the capture must open, and there must be some of each TYPE.
opens() {
	local type
	cut -d : -f 3 "$STATE/token" | sdr_open - "$STATE/capture" "$STATE/bodies" | tee "$STATE/counts"
	for type; do
		expect "opened packets of type $type" "$(count "$type" 2)" -gt 0
	done
}

# count TYPE COLUMN: from sdr_open's table.
count() {
	awk -v type="$1" -v column="$2" '$1 == type {print $column}' "$STATE/counts"
}

test_only_the_key_opens_a_capture() {
	for IP_VERSION in 4 6; do
		captured marked_traffic
		expect "markers in the capture" "$(markers_in "$STATE/capture")" = ''
		opens data parity ack hello datagram notice notice_ack
		expect "markers in the opened bodies" "$(markers_in "$STATE/bodies")" = "$(all_markers)"
	done
	printf '%064d' 1 | sdr_open - "$STATE/capture" >"$STATE/counts" || expect status $? -eq 1
	expect "packets that another key opens" "$(awk '{n += $2 + $3} END {print n}' "$STATE/counts")" -eq 0
}

# total PATTERN: of the counters with such names, on both devices.
total() {
	# shellcheck disable=SC2086 # It is a glob.
	awk '{n += $1} END {printf "%.0f\n", n}' /sys/class/infiniband/sdr_[ab]/ports/1/counters/$1
}

total_is_at_least() {
	(($(total "$1") >= $2))
}

# replay_is_dropped FILE
replay_is_dropped() {
	local placed drops arrived sent
	placed=$(total 'placed_*') drops=$(total 'drop_*') arrived=$(total port_rcv_packets)
	sent=$(on r sdr_replay "$1" to_b)
	# The multicast packet arrives only while its group has a member.
	wait_until 20 total_is_at_least port_rcv_packets $((arrived + sent - 1))
	wait_until 20 total_is_at_least 'drop_*' $((drops + $(count data 2)))
	expect "bytes placed" "$(total 'placed_*')" -eq "$placed"
}

test_a_replay_reaches_no_live_qp() {
	captured marked_start
	opens data datagram
	replay_is_dropped "$STATE/capture"
	marked_finish
}

answered_replay() {
	replay_is_dropped "$STATE/old"
	sleep 1
}

test_nor_does_one_after_a_restart() {
	captured marked_traffic
	opens data
	mv "$STATE/capture" "$STATE/old"
	net_down
	unload
	network
	key import <"$STATE/token"
	captured answered_replay
	mv "$STATE/capture" "$STATE/answered"
	tcpdump -Z root -r "$STATE/answered" -w "$STATE/capture" 'udp[9] = 11'
	opens restart

	# A datagram may be taken once more after a restart, so the new QPs are spared those.
	tcpdump -Z root -r "$STATE/old" -w "$STATE/connected" 'udp[9] != 7'
	captured marked_start
	replay_is_dropped "$STATE/connected"
	marked_finish
}

header_was_returned() {
	(($(total ho_retransmits) > 0))
}

test_trimmed_packets_and_their_answers_open() {
	tc -n r qdisc delete dev to_b root
	on r sdr-rdma switch to_b --random-trim 20% --repair on
	repeat_until header_was_returned captured marked_traffic
	expect "markers in the capture" "$(markers_in "$STATE/capture")" = ''
	opens ho
	expect "trimmed packets" "$(count data 3)" -gt 0
}

# This shows that the other cases could have found the markers.
test_a_capture_shows_everything_with_encryption_off() {
	network
	parameter encryption off
	captured marked_traffic
	expect "markers in the capture" "$(markers_in "$STATE/capture")" = "$(all_markers)"
}
