# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Checked traffic between a and b, and a look at it on the wire.
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# Cases set this for the library's functions.
export IP_VERSION

# transfer: requests of every kind from a to b, with each byte checked.
transfer() {
	carries b 50000 with_ports timeout 200 sdr_verify --messages "$(amount 32 128)" mixed
}

transfer_on_both_versions() {
	IP_VERSION=4 transfer
	IP_VERSION=6 transfer
}

# connect_and_ping: rping, which needs the connection manager. Its payload holds "rdma-ping".
connect_and_ping() {
	server_start b rping -s -a @addr@ -V -C 3 -S 20000
	client_run a rping -c -a "$(addr b)" -V -C 3 -S 20000
}

counter_is_at_least() {
	(($(counter "$1" "$2") >= $3))
}

# counts HOST COUNTER N COMMAND...: COMMAND must raise the counter by exactly N.
counts() {
	local host=$1 name=$2 wanted
	wanted=$(($(counter "$1" "$2") + $3))
	shift 3
	"$@"
	wait_until 20 counter_is_at_least "$host" "$name" $wanted
	expect "$name after '$*'" "$(counter "$host" "$name")" -eq $wanted
}

# captured COMMAND...: records what the router and b exchange while COMMAND runs.
captured() {
	local pid
	: >"$STATE/capture.log"
	ip netns exec r tcpdump -Z root -B 32768 -s 9100 --immediate-mode -ni to_b \
		-w "$STATE/capture" 2>>"$STATE/capture.log" &
	pid=$!
	wait_until 60 grep -q listening "$STATE/capture.log"
	"$@"
	kill $pid
	wait $pid
}

# capture_lines FILTER: one line for each captured packet that matches.
capture_lines() {
	tcpdump -Z root -qtnr "$STATE/capture" "$1" 2>/dev/null
}

capture_count() {
	capture_lines "$1" | wc -l
}

# capture_payloads: how often rping's text appears in the capture.
capture_payloads() {
	grep -ac rdma-ping "$STATE/capture" || true
}
