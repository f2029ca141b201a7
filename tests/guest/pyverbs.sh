# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# rdma-core's own test suite, on one device. tests/verbs/pyverbs/skips.txt lists what it skips.
# kernels: 6.12 backports
# tier: quick
# part: apps
# timeout: 900
# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# The suite finds a device's interface under its parent in sysfs, and skips its rdma_cm cases for a
# device that has none. So it is shown a copy of the device's folder with that one entry added.
name_the_interface() {
	local class=/sys/class/infiniband real
	real=$(realpath "$class/$(device a)")
	mount -t tmpfs tmpfs $class
	mkdir -p "$class/$(device a)/device/net/eth_a"
	ln -s "$real"/* "$class/$(device a)"
	trap 'umount /sys/class/infiniband' EXIT
}

setup() {
	net_up
	devices_up
	huge_pages 8
}

test_suite() {
	local here=$TOP/tests/verbs/pyverbs copy=$STATE/pyverbs result name status=0
	mkdir -p "$copy"
	cp -r /usr/share/doc/rdma-core/tests "$copy"
	gunzip -f "$copy"/tests/*.gz
	name_the_interface
	PYTHONPATH=$copy:$copy/tests /usr/bin/python3 "$here/judge.py" "$here/skips.txt" "$copy/results" \
		--dev "$(device a)" --gid "$(gid_index a)" || status=$?
	while read -r result name; do
		record "$result" "$name"
	done <"$copy/results"
	expect "status of the suite" $status -eq 0
	expect passes "$(grep -c '^pass' "$copy/results")" -ge 105
}
