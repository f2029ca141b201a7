# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A receiver that hangs up sends the report that it was holding back. It holds one only after eight
# answers within 100 us each, which an emulated guest gives only when its clock counts instructions.
# kernels: 6.12 backports rt
# tier: quick
# part: device
# guest: ICOUNT=0
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

setup() {
	net_up
	devices_up
}

test_a_receiver_that_hangs_up_reports_first() {
	server_start b sdr_connect --listen --count 20 --exchanges 16 @addr@
	client_run a sdr_connect --count 20 --exchanges 16 "$(addr b)"
}
