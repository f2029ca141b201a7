# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The module is unloaded under traffic. The guest fails on any warning or leak.
# kernels: debug
# tier: quick
# part: teardown
# shellcheck source=tests/guest/lib/removal.sh
. "$TOP/tests/guest/lib/removal.sh"

setup() {
	coded_network_up
}

unload() {
	modprobe -r sdr_rdma
}

load() {
	modprobe sdr_rdma initial_mode=mds
	rdma link add sdr_a type sdr netdev eth_a
	add_device
	wait_until 60 device_is_ready a
}

test_module_is_unloaded() {
	removals unload load
}
