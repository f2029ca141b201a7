# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A device is deleted under traffic. The guest fails on any warning or leak.
# kernels: debug
# tier: full
# part: removal
# shellcheck source=tests/guest/lib/removal.sh
. "$TOP/tests/guest/lib/removal.sh"

setup() {
	coded_network_up
}

delete_device() {
	rdma link delete sdr_b
}

test_device_is_deleted() {
	removals delete_device add_device
}
