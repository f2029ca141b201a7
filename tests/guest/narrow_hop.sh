# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A hop with a smaller MTU, which drops IP fragments, is found and later forgotten.
# kernels: 6.12 backports
# tier: quick
# part: network
# shellcheck source=tests/guest/lib/narrow_hop.sh
. "$TOP/tests/guest/lib/narrow_hop.sh"

test_small_step_from_the_start() {
	crosses 1500 1420 icmp start
}

test_large_step_in_silence_under_traffic() {
	IP_VERSION=6 crosses 9000 1500 silent middle
}
