# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Pods come and go through the CNI plugin, ten at a time, beside a connection that checks its data.
# On the debug kernel there are fewer, and kmemleak judges the memory.
# kernels: 6.12 debug
# tier: full
# part: namespaces
# shellcheck source=tests/guest/lib/pods.sh
. "$TOP/tests/guest/lib/pods.sh"

export TIME_LIMIT=3600
pods=10 waves=5
[[ $GUEST_KERNEL != debug ]] || pods=4 waves=1

# each_pod FUNCTION: for all pods of a wave at once.
each_pod() {
	local pod job jobs=()
	for ((pod = 1; pod <= pods; pod++)); do
		CONTAINER=wave$wave-$pod "$1" $pod &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do wait "$job"; done
}

is_listening() {
	[[ $(on b rdma resource show cm_id state LISTEN) == *":$1 "* ]]
}

# One persistent rping server would mix up clients that connect at once.
come() {
	local port=$((7000 + $1))
	local options=(-a "$(addr b)" -p "$port" -V -C 2 -S 20000)
	run_on b rping -s "${options[@]}" &>/dev/null &
	if (($1 % 2)); then pod_up "$1" ptp; else pod_up "$1" macvlan; fi
	pod_add "$1"
	wait_until 300 is_listening $port
	run_on "pod$1" rping -c "${options[@]}" 2>&1 | sed '/DISCONNECT EVENT/d; /TIMEWAIT_EXIT/d'
	wait $!
}

go() {
	if (($1 % 4 < 2)); then
		plugin DEL "$1"
		expect "devices of pod $1" "$(devices_of "pod$1")" = ''
		first_plugin DEL "$1"
	fi
	ip netns delete "pod$1"
}

interfaces() {
	echo /sys/class/net/*
}

is_as_before() {
	device_count_is 2 && [[ $(interfaces) == "$interfaces_before" ]]
}

# "SLAB PERCPU VMALLOC", in KiB.
kernel_memory() {
	local cache
	echo 2 >/proc/sys/vm/drop_caches
	for cache in /sys/kernel/slab/*; do
		[[ -L $cache ]] || echo 1 >"$cache/shrink"
	done
	awk 'FILENAME ~ /slabinfo/ {slab += $2 * $4} {kib[$1] = $2}
		END {print int(slab / 1024), kib["Percpu:"], kib["VmallocUsed:"]}' /proc/slabinfo /proc/meminfo
}

# A live pod with its connection takes 2,800 KiB of slab. The slack is for Linux's own caches, and
# for the 1 KiB by which b remembers each sender. Namespaces are freed in the background, so this may
# take several looks.
memory_is_back() {
	local now
	read -ra now <<<"$(kernel_memory)"
	echo "KiB of slab, per-CPU and vmalloc memory: ${warm[*]} when warm, ${now[*]} after $((waves * pods)) more pods"
	((now[0] - warm[0] < 256 && now[1] - warm[1] < 64 && now[2] - warm[2] < 192))
}

received() {
	on pod0 rdma statistic show link "$resident/1" | sed -E 's/.* port_rcv_data ([0-9]+).*/\1/'
}

run_wave() {
	local before
	before=$(received)
	each_pod come
	expect devices "$(device_count)" -eq $((pods + 2))
	each_pod go
	wait_until 300 is_as_before
	[[ ! -s $STATE/traffic.status ]] || fail "the resident's rping ended: $(<"$STATE/traffic.log")"
	expect "the resident's traffic" "$(received)" -gt "$before"
}

# churn MODE OTHER_MODE
churn() {
	local wave=0 warm
	node_up "$1"
	net_path rtt=40
	pod_up 0 macvlan
	pod_add 0
	resident=$(devices_of pod0)
	interfaces_before=$(interfaces)
	server_start b rping -s -a "$(addr b)" -V -S 20000
	rm -f "$STATE/traffic.status"
	{ run_on pod0 rping -c -a "$(addr b)" -V -S 20000 || echo $? >"$STATE/traffic.status"; } &>"$STATE/traffic.log" &

	if [[ $GUEST_KERNEL != debug ]]; then
		run_wave
		read -ra warm <<<"$(kernel_memory)"
	fi
	for ((wave = 1; wave <= waves; wave++)); do run_wave; done
	[[ $GUEST_KERNEL == debug ]] || wait_until 120 memory_is_back
	# A process may end with the one before it.
	ip netns pids pod0 | xargs kill || true
	server_stop
	nodes_down
	# This proves that no namespace is left.
	wait_until 120 set_mode "$2"
	expect devices "$(device_count)" -eq 0
}

test_shared() {
	churn shared exclusive
}

test_exclusive() {
	churn exclusive shared
}
