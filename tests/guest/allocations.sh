# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The kernel's allocations fail, in turn and then at random. The guest fails on any warning or leak.
# kernels: debug
# tier: full
# part: allocations
# shellcheck source=tests/guest/lib/teardown.sh
. "$TOP/tests/guest/lib/teardown.sh"

readonly failslab=/sys/kernel/debug/failslab

setup() {
	coded_network_up
}

test_failing_allocations() {
	trap 'echo 0 >$failslab/probability; echo Y >$failslab/ignore-gfp-wait' EXIT
	echo 0 >$failslab/verbose
	echo N >$failslab/ignore-gfp-wait
	device_tests '' 'Teardown.*Allocation*'
	echo Y >$failslab/ignore-gfp-wait
	echo -1 >$failslab/times
	echo 2 >$failslab/probability
	device_tests failing/ 'Teardown.QpIs*:Teardown.RegionIs*'
}
