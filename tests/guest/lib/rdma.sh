# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The hosts' RDMA devices, with their GIDs, counters and parameters.

# devices_up [sdr|rxe|siw]: gives each host a device named TYPE_HOST, in place of any earlier one.
# shellcheck disable=SC2120
devices_up() {
	local type=${1:-sdr} host
	devices_down
	modprobe -a ib_uverbs rdma_ucm
	echo "$type" >"$STATE/type"
	for host in $(net_hosts); do
		on "$host" rdma link add "${type}_$host" type "$type" netdev "eth_$host" || return
	done
	for host in $(net_hosts); do
		wait_until 60 device_is_ready "$host"
	done
}

devices_down() {
	local host
	[[ -e $STATE/type ]] || return 0
	for host in $(net_hosts); do
		if [[ -e /sys/class/infiniband/$(device "$host") ]]; then
			rdma link delete "$(device "$host")" || return
		fi
	done
	rm "$STATE/type"
}

# device HOST: the name of its device.
device() {
	echo "$(<"$STATE/type")_$1"
}

# The core fills the GID table in the background.
device_is_ready() {
	gid_index "$1" 4 &>/dev/null && gid_index "$1" 6 &>/dev/null
}

# gid_index HOST [4|6]: the index of the GID that holds "addr HOST".
gid_index() {
	local n wanted port index gid
	if [[ $(<"$STATE/type") == siw ]]; then
		echo 0
		return
	fi
	n=$(host_number "$1")
	if [[ ${2:-${IP_VERSION:-4}} == 4 ]]; then
		printf -v wanted 0000:0000:0000:0000:0000:ffff:0a00:%02x01 "$n"
	else
		printf -v wanted fd00:%04d:0000:0000:0000:0000:0000:0001 "$n"
	fi
	port=/sys/class/infiniband/$(device "$1")/ports/1
	for index in {0..31}; do
		read -r gid 2>/dev/null <"$port/gids/$index" || continue
		if [[ $gid == "$wanted" && $(<"$port/gid_attrs/types/$index") == 'RoCE v2' ]]; then
			echo "$index"
			return
		fi
	done
	echo "$port has no GID $wanted" >&2
	return 1
}

# counter HOST NAME: a port counter, from sysfs if it is there. Only the initial namespace has it.
counter() {
	local port
	port=/sys/class/infiniband/$(device "$1")/ports/1
	if [[ -e $port/counters/$2 ]]; then
		echo "$(<"$port/counters/$2")"
	else
		statistic "$@"
	fi
}

# statistic HOST NAME: the same, as "rdma statistic" shows it on that host.
statistic() {
	on "$1" rdma statistic show link "$(device "$1")/1" |
		awk -v name="$2" '{for (i = 1; i < NF; i++) if ($i == name) {print $(i + 1); found = 1}} END {exit !found}' ||
		fail "$(device "$1") has no counter $2"
}

# parameter NAME [VALUE]: prints or sets a parameter of sdr_rdma.
parameter() {
	local file=/sys/module/sdr_rdma/parameters/$1
	if (($# == 1)); then echo "$(<"$file")"; else echo "$2" >"$file"; fi
}

# lock_code none|xor|mds [K M]: takes the choice of code from the automatic policy.
lock_code() {
	parameter policy_mode manual || return
	(($# == 1)) || { parameter ec_k "$2" && parameter ec_m "$3"; } || return
	parameter current_policy "$1"
}
