# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The test network does what the other tests believe it does. rxe stands in for a device here.
# kernels: 6.12 backports
# tier: quick
# part: host

# pings COUNT: prints the summary of ping.
pings() {
	on a ping -q -c "$1" -i 0.2 -W 2 "$(addr b)" || true
}

setup() {
	net_up
}

test_both_cpus_are_up() {
	expect CPUs "$(nproc)" -eq 2
}

test_delay_is_a_round_trip() {
	local -x IP_VERSION
	net_path rtt=40
	for IP_VERSION in 4 6; do
		expect "least round trip" "$(pings 3 | awk -F '[=/.]' '/^rtt/ {print $5 + 0}')" -ge 40
	done
}

test_impairments_reach_packets() {
	net_path loss=100
	[[ $(pings 3) == *' 0 received'* ]] || fail "a packet crossed a path that loses all"
	net_path duplicate=100
	[[ $(pings 5) == *duplicates* ]] || fail "no packet was duplicated"
}

# One batch of twenty datagrams must be twenty chances of loss.
test_batches_are_lost_packet_by_packet() {
	net_path loss=100
	# 17 and 103 are SOL_UDP and UDP_SEGMENT.
	perl -MSocket -e 'socket(S, AF_INET, SOCK_DGRAM, 0); setsockopt(S, 17, 103, 1000) or die $!;
		send(S, "x" x 20000, 0, sockaddr_in(9, inet_aton($ARGV[0]))) or die $!' "$(addr b)"
	wait_until 10 dropped_at_least 20
}

dropped_at_least() {
	(($(net_dropped b) >= $1))
}

test_shared_layout_crosses_the_router() {
	local -x IP_VERSION
	local before
	net_up shared
	devices_up rxe
	for IP_VERSION in 4 6; do
		before=$(net_forwarded b)
		perftest ib_write_bw -s 4096 -n 50
		expect "bytes through the router" $(($(net_forwarded b) - before)) -ge $((50 * 4096))
	done
	expect "packets counted" "$(counter b rcvd_pkts)" -ge 100
}

test_a_failed_client_fails_the_pair() {
	server_start b ibv_rc_pingpong -d @dev@ -g @gid@
	expect_failure 'not found' client_run a ibv_rc_pingpong -d absent "$(addr b)"
}

test_a_server_is_seen_although_another_listener_ends() {
	on b iperf3 -s -D -p 5300 --pidfile "$STATE/other.pid"
	wait_until 60 on b sh -c 'ss -Hltn | grep -q :5300'
	# shellcheck disable=SC2016 # The server's shell expands this.
	server_start b sh -c 'kill "$(cat "$0")"; while ss -Hltn | grep -q :5300; do sleep 0.1; done
		exec iperf3 -s -1' "$STATE/other.pid"
	client_run a iperf3 -c "$(addr b)" -n 1K
}
