# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The device does what the verbs specify, for good input and bad.
# kernels: 6.12 backports rt
# tier: quick
# part: device
# timeout: 900
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

setup() {
	net_up
	devices_up
	huge_pages 4
}

test_ipv4() {
	device_tests '' '-Long*:Offload*:Outage*:Teardown*'
}

test_ipv6() {
	IP_VERSION=6 device_tests ipv6/ "$(amount 'Datagrams.*' '-Long*:Offload*:Outage*:Teardown*')"
}

# This removes a device, so it comes last.
test_removal() {
	device_tests '' 'TeardownOfDevice.*'
}
