# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The life of one pod's device, through the CNI plugin.
# kernels: 6.12
# tier: quick
# part: namespaces
# shellcheck source=tests/guest/lib/pods.sh
. "$TOP/tests/guest/lib/pods.sh"

test_a_pod_gets_a_device_and_gives_it_back() {
	node_up shared
	pod_up 1 macvlan
	IFNAME=eth1 refused 4 "CNI_IFNAME 'eth1' is not an interface" plugin ADD 1
	holds ". == $(<"$STATE/pod1.result")" plugin ADD 1
	pings pod1 b
	plugin CHECK 1
	expect devices "$(device_count)" -eq 2
	plugin DEL 1
	expect devices "$(device_count)" -eq 1
	plugin DEL 1
}
