# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Lanes that open, close and move, CPUs that go offline, and payloads that arrive in pieces.
# kernels: 6.12 debug rt backports
# tier: quick
# part: device
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

setup() {
	MTU=1500 net_up
	devices_up
}

verify() {
	with_ports sdr_verify --messages "$(amount 24 256)" "$@"
}

lanes_are() {
	(($(rdma_stat -d sdr_a -i 10ms --json | jq '[.devices[].peers[].lanes] | max') == $1))
}

keep_changing() {
	local lanes
	while [[ ! -e $STATE/stop ]]; do
		for lanes in 2 1 8 3; do
			parameter min_lanes $lanes
			echo $((lanes % 2)) >/sys/devices/system/cpu/cpu1/online
			sleep 0.2
		done
	done
}

test_lanes_open_and_close() {
	parameter min_lanes 3
	verify mixed
	lanes_are 3
	parameter min_lanes 1
	parameter max_lanes 1
	verify mixed
	lanes_are 1
	parameter max_lanes 8
}

test_lanes_and_cpus_change_under_load() {
	rm -f "$STATE/stop"
	net_path rtt=4 loss=2
	keep_changing &
	verify --seconds "$(amount 3 60)" mixed writes reads units
	: >"$STATE/stop"
	wait $!
	parameter min_lanes 1
	net_path
}

# The smallest pieces are too many to list, and the packet is joined instead.
test_payloads_in_pieces() {
	local bytes parameters=/sys/module/sdr_test_pieces/parameters
	modprobe sdr_test_pieces
	lock_code mds 8 2
	for bytes in 4096 1001 13; do
		echo $bytes >$parameters/piece_bytes
		verify mixed units
	done
	expect cuts "$(<$parameters/cuts)" -gt 100
	expect "bad packets" $(($(counter b drop_payload_crc) + $(counter b drop_header_crc) + $(counter b drop_malformed))) -eq 0
	parameter policy_mode auto
	modprobe -r sdr_test_pieces
}
