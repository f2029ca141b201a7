# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Datagrams take locks that connected QPs never do, so lockdep must see them too.
# kernels: debug
# tier: quick
# part: host
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

setup() {
	net_up
	devices_up
}

test_datagrams() {
	device_tests '' 'Datagrams.*'
}
