# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Starts the programs of tests/verbs, and proves that other programs used the devices.

# with_ports COMMAND...: tells COMMAND the device and GID of hosts a and b.
with_ports() {
	VERBS_A=$(device a):$(gid_index a) VERBS_B=$(device b):$(gid_index b) "$@"
}

# device_tests PREFIX FILTER: runs sdr_verbs_tests, and records each case under PREFIX as it ends.
device_tests() {
	local filter=$2 name line count=0
	[[ $filter == *-* ]] || filter+=-
	for name in ${SDR_DONE:-}; do
		if [[ $name == "$SUITE/$1"* ]]; then filter+=:${name#"$SUITE/$1"} count=1; fi
	done
	local -r running=$(head -n 1 /out/running)
	local -A results=([OK]=pass [FAILED]=fail [SKIPPED]=skip)
	while read -r line; do
		if [[ $line =~ ^\[\ RUN\ +\]\ (.*) ]]; then
			printf '%s\n' "$running" "$SUITE/$1${BASH_REMATCH[1]}" >/out/running
		elif [[ $line =~ ^\[\ +(OK|FAILED|SKIPPED)\ +\]\ ([^ ]*)\ \([0-9]+\ ms\)$ ]]; then
			echo "$running" >/out/running
			record "${results[${BASH_REMATCH[1]}]}" "$1${BASH_REMATCH[2]}"
			count=$((count + 1))
		else
			echo "$line"
		fi
	done < <(with_ports sdr_verbs_tests --gtest_filter="$filter" 2>&1)
	wait $! || return
	expect "cases that $2 picks" $count -gt 0
}

# net_path_hostile: loses, reorders, duplicates and corrupts, all at once.
net_path_hostile() {
	net_path rtt=10 jitter=2 loss=3 reorder=5 duplicate=3 corrupt=1
}

# huge_pages COUNT
huge_pages() {
	sysctl -qw vm.nr_hugepages="$1"
	expect "huge pages" "$(</proc/sys/vm/nr_hugepages)" -eq "$1"
}

# carries HOST BYTES COMMAND...: COMMAND must bring at least BYTES to the device of HOST.
carries() {
	local host=$1 bytes=$2 before
	shift 2
	before=$(counter "$host" port_rcv_data)
	"$@"
	expect "bytes into $(device "$host")" $((4 * ($(counter "$host" port_rcv_data) - before))) -ge "$bytes"
}

# rises HOST COUNTER COMMAND...: repeats COMMAND until the counter has risen.
rises() {
	local rising=("$1" "$2") before
	before=$(counter "$1" "$2")
	echo "$2 of $1 must rise from $before"
	repeat_until has_risen "${@:3}"
}

has_risen() {
	(($(counter "${rising[@]}") > before))
}

# objects: how many objects of each kind each device has.
objects() {
	on a rdma resource show "$(device a)"
	on b rdma resource show "$(device b)"
}

objects_are() {
	[[ $(objects) == "$1" ]]
}

# connections COUNT: opens and closes rdma_cm connections from a to b, and prints their times.
connections() {
	server_start b sdr_connect --listen --count "$1" @addr@
	client_run a sdr_connect --count "$1" "$(addr b)"
}

HOG_GROUP=/sys/fs/cgroup/hog

# hog_start FLOWS: fills QPs at b that post no receives, and whose owner may use 64 MiB.
hog_start() {
	local word
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir -p $HOG_GROUP
	echo 64M >$HOG_GROUP/memory.max
	coproc HOG { with_ports sdr_hog "$1" $HOG_GROUP; }
	read -r word <&"${HOG[0]}"
	expect "the hog" "$word" = sending
}

# hog_finish: it posts its receives, and all that was sent must arrive.
hog_finish() {
	local input=${HOG[1]} pid=$HOG_PID
	exec {input}>&-
	wait "$pid"
}
