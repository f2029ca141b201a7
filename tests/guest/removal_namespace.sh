# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A namespace is deleted under traffic. The guest fails on any warning or leak.
# kernels: debug
# tier: full
# part: namespaces
# shellcheck source=tests/guest/lib/removal.sh
. "$TOP/tests/guest/lib/removal.sh"

setup() {
	coded_network_up
}

delete_namespace() {
	ip netns delete b
}

test_namespace_is_deleted() {
	removals delete_namespace add_host
}
