# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# rdma-core's own test suite, on one device. tests/verbs/pyverbs/skips.txt lists what it skips.
# kernels: 6.12 backports
# tier: quick
# part: apps
# timeout: 900
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"
# shellcheck source=tests/guest/lib/pyverbs.sh
. "$TOP/tests/guest/lib/pyverbs.sh"

setup() {
	net_up
	devices_up
	huge_pages 8
}

test_suite() {
	pyverbs_copy /
	pyverbs_passes 105 skips.txt /usr/bin/python3
}
