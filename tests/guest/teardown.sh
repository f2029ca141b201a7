# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Things vanish under coded traffic on a lossy path. The guest fails on any warning or leak.
# kernels: 6.12 debug
# tier: full
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

ROUNDS=$(amount 1 5)

fresh_path() {
	net_up
	devices_up
	net_path rtt=10 loss=5
	lock_code mds
}

# Leaves the process's id in $traffic.
start_traffic() {
	local before
	before=$(counter a ec_groups)
	VERBS_A=$(device a):$(gid_index a) VERBS_B=$(device b):$(gid_index b) \
		sdr_verify --seconds 600 mixed >"$STATE/verify.log" 2>&1 &
	traffic=$!
	wait_until 200 counter_is_at_least a ec_groups $((before + 10))
}

# traffic_ends_with STATUS
traffic_ends_with() {
	local status=0
	wait "$traffic" || status=$?
	expect "status of the traffic" $status -eq "$1"
}

test_process_is_killed() {
	local idle round
	fresh_path
	idle=$(objects)
	for ((round = 0; round < ROUNDS; round++)); do
		start_traffic
		kill -9 "$traffic"
		traffic_ends_with 137
		wait_until 60 objects_are "$idle"
	done
	transfer
}

test_module_is_unloaded() {
	local round
	for ((round = 0; round < ROUNDS; round++)); do
		fresh_path
		start_traffic
		timeout 120 modprobe -r sdr_rdma
		traffic_ends_with 1
	done
}

test_namespace_is_deleted() {
	local round
	for ((round = 0; round < ROUNDS; round++)); do
		fresh_path
		start_traffic
		ip netns delete b
		wait_until 120 test ! -e /sys/class/infiniband/sdr_b
		traffic_ends_with 1
	done
}
