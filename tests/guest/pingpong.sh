# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The example programs of libibverbs and librdmacm, and qperf, unchanged. Reliable ones run at
# 25 ms and 1% loss; the others at 25 ms.
# kernels: 6.12 backports
# tier: quick
# part: storage
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

ROUNDS=$(amount 10 500)

# pingpong TYPE BYTES ARGUMENT...: these set up over IPv4, whichever GID carries their data.
pingpong() {
	local command=("ibv_$1_pingpong" -d @dev@ -g @gid@ -n "$ROUNDS" -s "$2" -c "${@:3}")
	server_start b "${command[@]}"
	carries b $((ROUNDS * $2)) client_run a "${command[@]}" "$(addr b 4)"
}

# cm_pair PROGRAM ARGUMENT...: for those whose client is given "-s SERVER".
cm_pair() {
	server_start b "$@" -b @addr@
	client_run a "$@" -s "$(addr b)"
}

rping_pair() {
	server_start b rping -s -a @addr@ -V -C "$ROUNDS" -S 20000
	client_run a rping -c -a "$(addr b)" -V -C "$ROUNDS" -S 20000
}

# qperf_pair ARGUMENT...
qperf_pair() {
	server_start b qperf
	client_run a qperf "$(addr b)" -t "$(amount 1 5)" -to 30 "$@" quit
}

setup() {
	net_up
	devices_up
	net_path rtt=25 loss=1
}

test_rc_pingpong() {
	pingpong rc 20000
}

test_rc_pingpong_extended_ipv6() {
	IP_VERSION=6 pingpong rc 20000 --events --new_send
}

# With --events too, the program takes an event whose completion it has already polled for an error.
test_rc_pingpong_timestamps() {
	pingpong rc 20000 --ts
}

test_srq_pingpong() {
	pingpong srq 20000 -q 4
}

test_rping() {
	carries b $((ROUNDS * 20000)) rping_pair
}

test_rping_ipv6() {
	IP_VERSION=6 carries b $((ROUNDS * 20000)) rping_pair
}

test_ucmatose() {
	carries b $((4 * ROUNDS * 1000)) cm_pair ucmatose -c 4 -C "$ROUNDS" -S 1000
}

test_rstream() {
	carries b $((ROUNDS * 65536)) cm_pair rstream -T verify -T blocking -I "$ROUNDS" -C 1 -S 65536
}

test_qperf() {
	carries b 100000 qperf_pair -cm1 rc_bw rc_lat rc_rdma_read_lat rc_rdma_write_poll_lat
}

test_connections_leave_no_object() {
	local before
	before=$(objects)
	carries b 1000 connections "$ROUNDS"
	wait_until 20 objects_are "$before"
}

test_uc_pingpong() {
	net_path rtt=25
	pingpong uc 20000
}

test_ud_pingpong() {
	net_path rtt=25
	pingpong ud 2048
}

test_udaddy() {
	net_path rtt=25
	carries b $((ROUNDS * 1000)) cm_pair udaddy -C "$ROUNDS" -S 1000
}

joined() {
	[[ $(on "$1" ip maddress show dev "eth_$1") == *239.0.0.7* ]]
}

mckey_pair() {
	run_on b mckey -m 239.0.0.7 -b @addr@ -C "$ROUNDS" -S 1000 &
	wait_until 60 joined b
	run_on a mckey -m 239.0.0.7 -b @addr@ -C "$ROUNDS" -S 1000 -s
	wait $!
}

# The router forwards no multicast, so its two interfaces become a bridge. This case comes last.
test_mckey() {
	net_path rtt=25
	ip -n r -batch - <<-END
		link add name lan up type bridge mcast_snooping 0
		link set to_a master lan
		link set to_b master lan
	END
	carries b $((ROUNDS * 1000)) mckey_pair
}
