# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The CNI plugin's operations, on requests that get as far as a pod. tests/cni has the others.
# kernels: 6.12
# tier: full
# part: namespaces
# shellcheck source=tests/guest/lib/pods.sh
. "$TOP/tests/guest/lib/pods.sh"

# It also unloads what sdr_rdma does not need.
bare_node_up() {
	nodes_down
	modprobe -r --wait 20000 sdr_rdma rdma_ucm ib_uverbs
	MTU=1500 net_up
}

test_only_a_good_add_loads_the_modules() {
	bare_node_up
	pod_up 1 macvlan
	VERSION=1.1.0 plugin STATUS 1
	IFNAME=eth1 refused 4 CNI_IFNAME plugin ADD 1
	refused 100 'has no device' plugin CHECK 1
	plugin DEL 1
	expect "loaded modules" "$(grep -cE '^(sdr_rdma|rdma_ucm) ' /proc/modules || true)" -eq 0
	pod_up 2 macvlan
	pod_add 1 &
	pod_add 2
	wait $!
	pings pod1 pod2
	unload
	plugin DEL 1
	[[ ! -e /sys/module/sdr_rdma ]] || fail "DEL loaded the module"
}

test_module_is_not_installed() {
	bare_node_up
	pod_up 1 macvlan
	mount -t tmpfs none /lib/modules
	trap 'umount /lib/modules' EXIT
	VERSION=1.1.0 refused 50 'cannot load' plugin STATUS 1
	refused 50 'cannot load' plugin ADD 1
	plugin DEL 1
}

# The node and the pod both have an eth_a, as most have an eth0.
test_loading_applies_the_nodes_configuration_to_the_node() {
	bare_node_up
	trap 'rm -f /etc/modprobe.d/sdr-rdma.conf /etc/sdr-rdma.conf' EXIT
	mkdir -p /etc/modprobe.d
	sed "s|@CMAKE_INSTALL_FULL_BINDIR@|$BUILD/bin|" "$TOP/userspace-tools/system/modprobe.conf.in" >/etc/modprobe.d/sdr-rdma.conf
	printf '[devices]\nsdr0 = eth_a\n' >/etc/sdr-rdma.conf
	IFNAME=eth_a pod_up 1 ptp
	IFNAME=eth_a holds ". == $(<"$STATE/pod1.result")" plugin ADD 1
	expect "the node's devices" "$(devices_of a)" = sdr0
}

test_each_version_passes_its_result_through() {
	local pod=0
	node_up exclusive
	for VERSION in 0.3.0 0.3.1 0.4.0 1.0.0; do
		pod_up $((++pod)) ptp
		holds ". == $(<"$STATE/pod$pod.result") and .cniVersion == \"$VERSION\"" plugin ADD $pod
	done
	# Debian 12's plugins end at 1.0.0.
	plugin DEL $pod
	VERSION=1.1.0
	local result
	result=$(jq 'del(.cniVersion) | .interfaces[1].mtu = 1500 | .later = {"é\"": [null, 0.5]}' "$STATE/pod$pod.result")
	echo "$result" >"$STATE/pod$pod.result"
	holds ". == $result + {cniVersion: \"1.1.0\"}" plugin ADD $pod
	plugin CHECK $pod
	expect devices "$(device_count)" -eq 5
}

test_add_waits_for_a_tentative_address() {
	export IP_VERSION=6
	node_up exclusive
	pod_up 1 macvlan
	on pod1 sysctl -qw net.ipv6.conf.eth0.{accept_dad=1,dad_transmits=4}
	on pod1 ip -batch - <<-END
		address delete fd00:1::101/64 dev eth0
		address add fd00:1::101/64 dev eth0
	END
	[[ -n $(on pod1 ip address show to fd00:1::101 tentative) ]] || fail "the address is ready too soon"
	pod_add 1
	expect "tentative addresses" "$(on pod1 ip address show to fd00:1::101 tentative)" = ''
	is_healthy pod1
}

test_a_failed_add_leaves_nothing() {
	node_up exclusive
	pod_up 1 ptp
	on pod1 ip address flush dev eth0
	refused 11 'no device for 10.0.8.101' plugin ADD 1
	expect devices "$(device_count)" -eq 1

	pod_up 2 ptp
	(umask 077 && echo damaged >/etc/sdr-rdma.key)
	trap 'rm /etc/sdr-rdma.key; unload' EXIT
	expect_failure sdr-rdma.key sdr-rdma apply
	refused 100 'no key' plugin ADD 2
	expect devices "$(device_count)" -eq 1
}

test_only_the_attachments_own_device_is_removed() {
	local mode name
	for mode in shared exclusive; do
		node_up $mode
		pod_up 1 ptp
		pod_add 1
		name=$(devices_of pod1)
		refused 100 'already' plugin ADD 1
		CONTAINER=other plugin DEL 1
		NETWORK=other plugin DEL 1
		IFNAME=eth1 plugin DEL 1
		VERSION=1.1.0 plugin GC 1 '"cni.dev/valid-attachments": [{"containerID": "id1", "ifname": "eth0"}]'
		plugin CHECK 1
		plugin DEL 1
		refused 100 'has no device' plugin CHECK 1

		# Another has the interface, and another the name.
		on pod1 sdr-rdma up eth0 --name mine >/dev/null
		refused 100 'already' plugin ADD 1
		plugin DEL 1
		VERSION=1.1.0 plugin GC 1 '"cni.dev/valid-attachments": []'
		expect "the pod's devices" "$(devices_of pod1)" = mine
		on pod1 sdr-rdma down mine >/dev/null
		sdr-rdma up eth_a --name "$name" >/dev/null
		refused 100 "$name" plugin ADD 1
		plugin DEL 1
		ip netns delete pod1
		plugin DEL 1
		expect "the node's devices" "$(devices_of a)" = "$name"
	done
}

test_del_after_the_interface_or_namespace_has_gone() {
	node_up exclusive
	pod_up 1 ptp
	pod_up 2 ptp
	pod_add 1
	pod_add 2
	first_plugin DEL 1
	plugin DEL 1
	refused 4 CNI_IFNAME plugin CHECK 1
	ip netns delete pod2
	plugin DEL 2
	wait_until 60 device_count_is 1
}

test_two_interfaces_and_names_that_are_not_text() {
	local name=$'"$(x)\\\xff'
	node_up exclusive
	pod_up 1 ptp
	pod_add 1
	ip link add link eth_a name "$name" netns pod1 type macvlan
	on pod1 ip link set "$name" up
	on pod1 ip address add 10.0.1.101/24 dev "$name"
	jq -n --arg name "$name" '{interfaces: [{name: $name, sandbox: "/run/netns/pod1"}],
		ips: [{address: "10.0.1.101/24", interface: 0}]}' >"$STATE/pod1.result"
	export IFNAME=$name
	pod_add 1
	expect devices "$(device_count)" -eq 3
	refused 100 '"[$][(]x[)]' plugin ADD 1
	on pod1 ip address flush dev "$name"
	refused 11 10.0.1.101 plugin CHECK 1
	plugin DEL 1
	holds '[.devices[].interface] == ["eth0"]' on pod1 sdr-rdma status --json
}
