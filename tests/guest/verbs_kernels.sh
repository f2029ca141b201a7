# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The device tests and a short checked transfer, on the debug kernel and the oldest one.
# kernels: debug 6.1
# tier: full
# part: device
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

setup() {
	net_up
	devices_up
}

# The debug kernel has neither huge pages nor seccomp.
test_device() {
	device_tests '' '-Long*:Offload*:Outage*:Teardown*:*HugePages:SystemCalls.*'
}

test_data() {
	net_path_hostile
	with_ports sdr_verify --messages 16
}
