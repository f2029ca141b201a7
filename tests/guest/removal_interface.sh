# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# An interface is deleted under traffic. The guest fails on any warning or leak.
# kernels: debug
# tier: full
# part: namespaces
# shellcheck source=tests/guest/lib/removal.sh
. "$TOP/tests/guest/lib/removal.sh"

setup() {
	coded_network_up
}

delete_interface() {
	on b ip link delete eth_b
}

test_interface_is_deleted() {
	removals delete_interface add_host
}
