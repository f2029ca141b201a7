# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Pods get working devices from the CNI plugin and from "sdr-rdma up", whatever the node has.
# kernels: 6.12
# tier: full
# part: namespaces
# shellcheck source=tests/guest/lib/pods.sh
. "$TOP/tests/guest/lib/pods.sh"

# two_pods N TYPE [OPTION...]: pod N gets its device from the plugin, and the next from "sdr-rdma up".
two_pods() {
	pod_up "$1" "$2"
	pod_add "$1"
	pod_up $(($1 + 1)) "$2"
	on "pod$(($1 + 1))" sdr-rdma up eth0 "${@:3}" >/dev/null
	is_healthy "pod$1"
	is_healthy "pod$(($1 + 1))"
}

# beside_the_node MODE TYPE: before the node has a device, once it gets one, and after that.
beside_the_node() {
	node_up "$1"
	two_pods 1 "$2" --name sdr_pod
	sdr-rdma up eth_a --name sdr0 >/dev/null
	is_healthy pod1
	is_healthy pod2
	two_pods 3 "$2"
	pings pod4 pod1
	is_healthy a
	expect "devices that a pod sees" "$(on pod3 ls /sys/class/infiniband | wc -l)" -eq \
		"$([[ $1 == shared ]] && echo 6 || echo 1)"
}

test_shared_veth() {
	beside_the_node shared ptp
}

test_shared_macvlan() {
	beside_the_node shared macvlan
}

test_shared_ipvlan() {
	beside_the_node shared ipvlan
}

test_exclusive_veth() {
	beside_the_node exclusive ptp
}

test_exclusive_macvlan() {
	beside_the_node exclusive macvlan
}

test_exclusive_ipvlan() {
	beside_the_node exclusive ipvlan
}

# On macvlan and ipvlan, Linux carries nothing between a pod and the parent interface.
test_pod_and_node_on_a_bridge() {
	local mode
	for mode in shared exclusive; do
		node_up $mode
		pod_up 1 bridge
		pod_add 1
		sdr-rdma up cni0 >/dev/null
		pings pod1 a 10.0.9.254
		pings a pod1
		is_healthy pod1
	done
}

# card_node_up MODE: rxe stands in for a RoCE card.
card_node_up() {
	node_up "$1"
	rdma link add card type rxe netdev eth_a
}

test_exclusive_beside_a_card() {
	local type
	for type in ptp macvlan ipvlan; do
		card_node_up exclusive
		two_pods 1 $type
	done
}

test_shared_veth_beside_a_card() {
	card_node_up shared
	two_pods 1 ptp
}

# shared_beside_a_card TYPE: the card has the pods' addresses too, and rdma_cm prefers it.
shared_beside_a_card() {
	card_node_up shared
	pod_up 1 "$1"
	refused 101 'rdma_cm would use card for 10.0.1.101' plugin ADD 1
	expect devices "$(device_count)" -eq 2
	pod_add 1 '"verbsOnly": true'
	plugin CHECK 1 '"verbsOnly": true'
	refused 101 'rdma_cm would use card' plugin CHECK 1
	server_start b rdma_perf -T latency -d sdr_b -n 10
	client_run pod1 rdma_perf -T latency -d "$(devices_of pod1)" -n 10 "$(addr b)" >/dev/null

	pod_up 2 "$1"
	local said advice="problem +rdma_cm +card also has 10.0.1.102[^']*Run '([^']*)', outside any container"
	on pod2 sdr-rdma up eth0 >/dev/null
	CLIENT=pod2 rping_fails "$(addr b)"
	if said=$(on pod2 sdr-rdma doctor "$(addr b)") || [[ ! $said =~ $advice ]]; then fail "doctor said: $said"; fi
	as_printed "${BASH_REMATCH[1]}"
	is_healthy pod2
	plugin CHECK 1
}

test_shared_macvlan_beside_a_card() {
	shared_beside_a_card macvlan
}

test_shared_ipvlan_beside_a_card() {
	shared_beside_a_card ipvlan
}
