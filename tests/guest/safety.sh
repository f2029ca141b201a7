# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Under default settings nothing lands late or torn, and nothing fails that need not.
# kernels: 6.12 backports rt
# tier: quick
# part: device
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

setup() {
	MTU=1500 net_up
	devices_up
}

test_a_datagram_that_is_too_long_is_counted() {
	counts b drop_too_long 2 device_tests '' 'Datagrams.LongerThan*Receive*'
}

test_units_are_whole_and_aliased_reads_in_order() {
	lock_code none
	net_path rtt=10 jitter=2 loss=3 reorder=5
	with_ports sdr_verify --messages "$(amount 128 1024)" units aliased
	parameter policy_mode auto
	net_path
}

# This removes a device, so it comes last.
test_outages() {
	device_tests '' 'Outage.*'
}
