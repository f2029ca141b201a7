# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# SMC-R: streams from a to b and back, across the router. Debian's newest kernel has no SMC.
# kernels: 6.12 6.1
# tier: full
# part: storage

# shellcheck source=tests/guest/lib/consumer.sh
. "$TOP/tests/guest/lib/consumer.sh"

BYTES=$(amount 1000000 4000000)

setup() {
	net_up
	devices_up
	net_path rtt=25 loss=1
	modprobe -a smc smc_diag
}

# streams COUNT BYTES CARRIER: each must be carried as sdr_smc prints it.
streams() {
	server_start b sdr_smc echo @addr@ "$1"
	client_run a sdr_smc send "$(addr b)" "$1" "$2" >"$STATE/carriers"
	expect carrier "$(sort -u "$STATE/carriers")" = "$3"
}

rdma_streams() {
	carries a $(($1 * $2)) carries b $(($1 * $2)) streams "$1" "$2" "$(device a)"
}

# Version 1 takes only RoCE v1 GIDs, which the device does not have, and Linux offers version 2 only
# once it has a user-defined EID. The code says that it found no device.
test_falls_back_to_tcp_without_an_eid() {
	streams 1 100000 'tcp 0x03030000'
}

test_one_stream() {
	sdr_smc ueid SDR-TEST
	rdma_streams 1 "$BYTES"
	expect "packets lost" $(($(net_dropped a) + $(net_dropped b))) -gt 0
}

test_streams_share_a_link() {
	stays_connected rdma_streams 16 $((BYTES / 4))
}

# Each of these is a region of many pages, where the default is one piece.
test_large_virtual_buffers() {
	local host
	for host in a b; do
		on $host sysctl -qw net.smc.{smcr_buf_type=1,wmem=524288,rmem=524288}
	done
	stays_connected rdma_streams 2 "$BYTES"
}

# SMC gives its QPs a timeout of 134 ms. New devices make it set up a new link.
test_round_trip_above_the_timeout() {
	devices_up
	net_path rtt=300 loss=1
	rdma_streams 1 $((BYTES / 4))
	stays_connected rdma_streams 1 $((BYTES / 4))
}

has_received() {
	(($(counter b port_rcv_data) > $1))
}

test_device_removal_under_a_stream() {
	local before
	before=$(counter b port_rcv_data)
	server_start b sdr_smc echo @addr@ 1
	expect_failure 'sdr_smc: cannot (send|receive)' run_on a sdr_smc send "$(addr b)" 1 100000000 &
	wait_until 60 has_received $((before + 100000))
	devices_down
	wait $!
	server_stop
}
