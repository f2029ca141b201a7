# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The advertised numbers of objects, the largest message, and a region of 5 GiB.
# kernels: 6.12
# tier: full
# part: soak
# guest: MEM=4G
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

setup() {
	net_up
	devices_up
	# Each QP, CQ and SRQ is a mapping.
	sysctl -qw vm.max_map_count=1048576
}

test_limits() {
	device_tests '' 'Long*'
}
