# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Pods on the node a, set up through CNI as a runtime would. Pod N has the namespace podN.
# shellcheck source=tests/guest/lib/remedy.sh
. "$TOP/tests/guest/lib/remedy.sh"

export CNI_PATH=$BUILD/lib/cni:/usr/lib/cni

# The kernel allows it only while there is no other namespace, and those go in the background.
set_mode() {
	rdma system set netns "$1" 2>/dev/null
}

nodes_down() {
	local link
	net_down
	for link in /sys/class/net/{cni0,veth*}; do
		ip link delete "${link##*/}" 2>/dev/null || true
	done
}

# node_up shared|exclusive: a new node a, with no device, and the remote host b, with sdr_b.
node_up() {
	nodes_down
	modprobe -a sdr_rdma rdma_ucm
	if [[ $(rdma system) != "netns $1"* ]]; then wait_until 120 set_mode "$1"; fi
	wait_until 120 test ! -e /sys/class/infiniband/sdr_b
	MTU=1500 net_up
	on r ip route add 10.0.8.0/23 via 10.0.1.1
	on r ip route add fd00:8::/31 via fd00:1::1
	on b sdr-rdma up eth_b --name sdr_b >/dev/null
}

# cni COMMAND N TYPE [MEMBERS]: runs one plugin for pod N, with the result so far.
cni() {
	local result=
	[[ ! -s $STATE/pod$2.result ]] || result=", \"prevResult\": $(<"$STATE/pod$2.result")"
	CNI_COMMAND=$1 CNI_CONTAINERID=${CONTAINER:-id$2} CNI_NETNS=/run/netns/pod$2 CNI_IFNAME=${IFNAME:-eth0} \
		PATH=$CNI_PATH "$3" <<<"{\"cniVersion\": \"${VERSION:-1.0.0}\", \"name\": \"${NETWORK:-pods}\",
			\"type\": \"$3\"${4:+, $4}$result}"
}

# plugin COMMAND N [MEMBERS]
plugin() {
	cni "$1" "$2" sdr-rdma "${3:-}"
}

# pod_up N ptp|bridge|macvlan|ipvlan: a pod with an interface and an address, but no device.
# With IP_VERSION=6 the address is IPv6.
pod_up() {
	local subnet=1 gateway=254 members='"master": "eth_a"' prefix=10.0.%s. bits=24 all=0.0.0.0/0 result
	case $2 in
	ptp) subnet=8 members='"mtu": 1500' ;;
	bridge) subnet=9 members='"isGateway": true' ;;
	esac
	[[ ${IP_VERSION:-4} == 4 ]] || prefix=fd00:%s:: bits=64 all=::/0 gateway=fe
	prefix=${prefix/\%s/$subnet}
	echo "$prefix$((100 + $1))" >"$STATE/pod$1.address"
	echo "$2" >"$STATE/pod$1.type"
	echo "$members, \"ipam\": {\"type\": \"static\", \"routes\": [{\"dst\": \"$all\", \"gw\": \"$prefix$gateway\"}],
		\"addresses\": [{\"address\": \"$prefix$((100 + $1))/$bits\", \"gateway\": \"$prefix$gateway\"}]}" >"$STATE/pod$1.members"
	: >"$STATE/pod$1.result"
	ip netns add "pod$1"
	ip -n "pod$1" link set lo up
	result=$(first_plugin ADD "$1") || fail "$2: $result"
	echo "$result" >"$STATE/pod$1.result"
}

# first_plugin COMMAND N
first_plugin() {
	cni "$1" "$2" "$(<"$STATE/pod$2.type")" "$(<"$STATE/pod$2.members")"
}

# pod_add N [MEMBERS]: the plugin's ADD, which must succeed.
pod_add() {
	local result
	result=$(plugin ADD "$@") || fail "ADD of pod $1: $result"
}

# address_of HOST: of a pod, or of a or b.
address_of() {
	if [[ $1 == pod* ]]; then echo "$(<"$STATE/$1.address")"; else addr "$1"; fi
}

# devices_of HOST: the names of the sdr_rdma devices on its interfaces.
devices_of() {
	on "$1" sdr-rdma status --json 2>/dev/null | jq -r '[.devices[].device] | join(" ")'
}

# How many RDMA devices all namespaces have.
device_count() {
	local nodes=(/dev/infiniband/uverbs*)
	if [[ -e ${nodes[0]} ]]; then echo ${#nodes[@]}; else echo 0; fi
}

device_count_is() {
	(($(device_count) == $1))
}

# pings CLIENT SERVER [ADDRESS]: rping, which checks its data.
pings() {
	echo "rping from $1 to $2"
	CLIENT=$1 SERVER=$2 rping_to "${3:-$(address_of "$2")}"
}

# is_healthy HOST: doctor finds no problem, and rping works with the remote host both ways.
is_healthy() {
	CLIENT=$1 works "$(addr b)"
	pings b "$1"
}

# refused CODE PATTERN COMMAND...: COMMAND must fail with that CNI error.
refused() {
	local output
	if output=$("${@:3}"); then fail "'${*:3}' succeeded: $output"; fi
	jq -e --argjson code "$1" --arg pattern "$2" '.code == $code and (.msg | test($pattern))' <<<"$output" >/dev/null ||
		fail "'${*:3}' said '$output', not $1 and '$2'"
}
