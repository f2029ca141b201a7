# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The emulator survives the kernel's patching of its own code, as each static key does it.
# kernels: 6.12
# tier: quick
# part: host

# With a thread for each CPU, QEMU 7.2 makes the guest die of an int3 within seconds.
test_static_keys_change_under_traffic() {
	local seconds count=0
	seconds=$(amount 8 120)
	taskset -c 1 ping -qf -w "$seconds" 127.0.0.1 &
	taskset -pc 0 $BASHPID
	while ((SECONDS < seconds)); do
		echo $((++count % 2)) >/proc/sys/kernel/sched_schedstats
	done
	wait $!
	echo 0 >/proc/sys/kernel/sched_schedstats
	expect changes $count -gt 1
}
