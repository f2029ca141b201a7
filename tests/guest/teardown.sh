# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Processes and objects vanish under traffic. The guest fails on any warning or leak.
# kernels: debug
# tier: quick
# part: teardown
# shellcheck source=tests/guest/lib/teardown.sh
. "$TOP/tests/guest/lib/teardown.sh"

setup() {
	coded_network_up
}

test_objects() {
	local idle
	idle=$(objects)
	device_tests '' 'Teardown.*-*Allocation*'
	wait_until 60 objects_are "$idle"
}
