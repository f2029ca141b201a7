# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A process that posts no receives pays for what waits, and harms neither its host nor its peers.
# kernels: 6.12
# tier: quick
# part: device
# guest: MEM=512M
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

setup() {
	net_up
	devices_up
}

held_bytes() {
	on b rdma_stat -i 10ms --json | jq '[.devices[].peers[].held_bytes] | add'
}

has_stalled() {
	local before
	before=$(held_bytes)
	sleep 1
	((before > 0 && $(held_bytes) == before))
}

test_held_data_is_charged_and_limited() {
	local flows
	for flows in $(amount 16 '4 16'); do
		hog_start "$flows"
		wait_until 100 has_stalled
		expect "bytes held" "$(held_bytes)" -le $((8 << 20))
		expect "bytes charged" "$(awk '$1 == "slab" {print $2}' $HOG_GROUP/memory.stat)" -ge "$(held_bytes)"
		transfer
		hog_finish
	done
	expect "OOM kills" "$(awk '$1 == "oom_kill" {print $2}' /proc/vmstat)" -eq 0
	expect "segments refused" "$(counter b drop_over_budget)" -eq 0
}
