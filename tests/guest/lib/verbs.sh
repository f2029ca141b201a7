# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Starts the programs of tests/verbs, and proves that other programs used the devices.

# with_ports COMMAND...: tells COMMAND the device and GID of hosts a and b.
with_ports() {
	VERBS_A=$(device a):$(gid_index a) VERBS_B=$(device b):$(gid_index b) "$@"
}

# device_tests PREFIX FILTER: runs sdr_verbs_tests, and records each case under PREFIX.
device_tests() {
	local report=$STATE/report.json status=0 result name
	rm -f "$report"
	with_ports sdr_verbs_tests --gtest_brief=1 --gtest_filter="$2" --gtest_output=json:"$report" || status=$?
	expect "cases that $2 picks" "$(jq .tests "$report")" -gt 0
	while read -r result name; do
		record "$result" "$1$name"
	done < <(jq -r '.testsuites[].testsuite[] |
		"\(if .failures then "fail" elif .result == "SKIPPED" then "skip" else "pass" end) \(.classname).\(.name)"' "$report")
	return $status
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
