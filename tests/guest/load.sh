# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Long runs, a host with no CPU to spare, and who pays for memory.
# kernels: 6.12
# tier: full
# part: soak
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

setup() {
	net_up
	devices_up
	net_path rate=20 rtt=25 loss=5
}

# What is neither free nor a process's or a file's. Pages that wait on a CPU's list count as free.
kernel_kib() {
	awk '
		/^(MemTotal):/ { kib += $2 }
		/^(MemFree|AnonPages|Cached|Buffers|SReclaimable):/ { kib -= $2 }
		$1 == "count:" { kib -= 4 * $2 }
		END { print kib }' /proc/meminfo /proc/zoneinfo
}

# The first part fills the caches. A leak of 64 bytes a packet would outgrow the margin.
test_soak() {
	local part warm now
	for part in 1 2 3 4 5 6; do
		with_ports sdr_verify --messages 128 --seed "${part}000" --seconds "$(amount 2 300)" >/dev/null
		now=$(kernel_kib)
		echo "after part $part: $now KiB, $(counter a port_xmit_packets) packets sent"
		expect "KiB of growth" $((now - ${warm:=$now})) -lt 6144
	done
	expect "groups that decoded wrongly" "$(counter b ec_decode_errors)" -eq 0
}

# Real-time tasks leave a twentieth of each CPU, for longer than a silent peer is given.
test_no_cpu_to_spare() {
	local cpu hogs=()
	with_ports sdr_verify --messages 64 --seconds 12 mixed >/dev/null &
	local traffic=$!
	wait_until 60 counter_is_at_least a port_xmit_packets $(($(counter a port_xmit_packets) + 100))
	for ((cpu = 0; cpu < $(nproc); cpu++)); do
		# shellcheck disable=SC2016 # The inner shell expands this.
		taskset -c $cpu chrt -f 50 bash -c 'while ((SECONDS < 10)); do :; done' &
		hogs+=($!)
	done
	wait "${hogs[@]}"
	wait $traffic
	expect "peers given up" $(($(counter a retry_exceeded) + $(counter b retry_exceeded))) -eq 0
}

# A traffic class that nothing has used gets a new flow at each end. A flow is three large, atomic
# allocations: itself, its first lane, and that lane's link.
test_flows_are_charged_to_their_process() {
	local tracing=/sys/kernel/tracing event=/sys/kernel/tracing/events/kmem/kmalloc
	[[ -e $tracing/trace ]] || mount -t tracefs none $tracing
	echo 'bytes_req > 512' >$event/filter
	echo 1 >$event/enable
	perftest ib_write_bw -s 8 -n 5 --tclass 32
	echo 0 >$event/enable
	expect "charged parts of flows" "$(grep -c '\[sdr_rdma\].*GFP_ATOMIC.*accounted=true' $tracing/trace)" -eq 6
}

# perftest sizes its queues from the depth: here 64 send rings of 1 MiB or more.
test_rings_are_charged_to_their_process() {
	local group=/sys/fs/cgroup/suite
	net_path
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	perftest ib_write_bw -s 8 -q 64 -t 15000 -D 1 >/dev/null 2>&1 &
	# shellcheck disable=SC2016 # The fields are awk's.
	wait_until 100 awk '$1 == "vmalloc" { exit $2 < 64 * 2 ^ 20 }' $group/memory.stat
	wait $! || true
}
