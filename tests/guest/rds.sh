# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# RDS over RDMA. Linux keeps it in the initial namespace, so it runs between two addresses of the
# device of a, and the delay and loss are on the loopback interface.
# kernels: 6.12 backports
# tier: full
# part: storage

# shellcheck source=tests/guest/lib/consumer.sh
. "$TOP/tests/guest/lib/consumer.sh"

PEER=10.0.1.2

setup() {
	net_up
	ip address add $PEER/24 dev eth_a
	devices_up
	loopback_path 25 1
	modprobe rds_rdma
	run_on a sdr_rds send @addr@ $PEER 1 128
}

# transfers send|write|read ROUNDS BYTES
transfers() {
	stays_connected carries a $((16 * $2 * ($3 - 128))) run_on a sdr_rds "$1" @addr@ $PEER "$2" "$3"
}

# RDS cuts messages into SENDs of 4 KiB, and has one pool of regions up to 8 KiB and one up to 1 MiB.
each_size() {
	local lost
	lost=$(loopback_dropped)
	transfers "$1" "$(amount 4 50)" 4000
	transfers "$1" "$(amount 2 10)" 70000
	transfers "$1" "$(amount 1 2)" 1000000
	expect "packets lost" "$(loopback_dropped)" -gt "$lost"
}

test_messages() {
	each_size send
}

test_rdma_write() {
	each_size write
}

test_rdma_read() {
	each_size read
}

test_qperf() {
	server_start a qperf
	stays_connected carries a 1000000 run_on a qperf $PEER --time 5 rds_bw rds_lat
	server_stop
}

test_unload() {
	modprobe -r rds_rdma
	has_no_rc_qps
	loopback_restore
}
