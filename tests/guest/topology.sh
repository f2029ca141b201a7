# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A device's parent in sysfs, on a machine with a NIC on its second NUMA node.
# kernels: 6.12 6.1
# tier: full
# part: host
# guest: "QEMU_ARGS=-object memory-backend-ram,id=m0,size=1G -object memory-backend-ram,id=m1,size=1G -numa node,cpus=0,memdev=m0 -numa node,cpus=1,memdev=m1 -device pxb,id=far,bus_nr=8,numa_node=1 -device virtio-net-pci,bus=far,addr=1,romfile="
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

NIC=0000:09:01.0
CLASS=/sys/class/infiniband

setup() {
	modprobe -a virtio_net veth macvlan bonding
	ip link set eth0 up
	ip address add 10.0.0.1/24 dev eth0
	sdr-rdma up eth0
}

parent_of() {
	basename "$(realpath "$CLASS/$1/device")"
}

# The first two are how NCCL and Mooncake look.
test_programs_find_the_nic() {
	expect bus "$(realpath $CLASS/sdr0/device/subsystem)" = /sys/bus/pci
	expect node "$(<"$(realpath $CLASS/sdr0/../..)/numa_node")" = 1
	expect parent "$(parent_of sdr0)" = $NIC
	expect "hwloc's CPUs" "$(hwloc-calc os=sdr0)" = 0x00000002
	expect "UCX's device" "$(ucx_info -d | grep -c 'System device: sdr0 ([0-9]')" -gt 0
}

test_through_a_macvlan_in_a_container() {
	ip netns add pod
	ip link add inner link eth0 netns pod type macvlan
	on pod sdr-rdma up inner --name sdr_pod
	expect parent "$(parent_of sdr_pod)" = $NIC
	ip netns delete pod
}

test_stand_in_names_its_interface() {
	ip link add one type veth
	sdr-rdma up one --name sdr_veth
	expect node "$(<$CLASS/sdr_veth/device/numa_node)" = -1
	ip link set one name other
	expect interface "$(ls $CLASS/sdr_veth/device/net)" = other
	expect index "$(<$CLASS/sdr_veth/device/net/other/ifindex)" = "$(</sys/class/net/other/ifindex)"
	sdr-rdma down sdr_veth
	expect "stand-ins left" "$(compgen -G '/sys/devices/sdr_rdma.*')" = ''
}

# name_after_udev: that of a new device on eth0, once rdma-core's rules have seen it.
name_after_udev() {
	udevadm control --reload
	sdr-rdma down >/dev/null
	rdma link add sdr0 type sdr netdev eth0
	udevadm settle
	ls $CLASS
}

test_udev_leaves_the_name() {
	mount -t tmpfs none /etc/udev/rules.d
	/lib/systemd/systemd-udevd --daemon
	trap 'udevadm control --exit' EXIT
	expect "without our rules" "$(name_after_udev)" != sdr0
	cp "$TOP"/userspace-tools/system/*.rules /etc/udev/rules.d
	expect "with them" "$(name_after_udev)" = sdr0
	[[ $(udevadm info $CLASS/sdr0) == *ID_BUS=pci* && $(udevadm info $CLASS/sdr0) != *LD_TRACE* ]] ||
		fail "later rules are disturbed"
}

# The guest fails on a warning from sysfs.
test_nic_is_unplugged() {
	sdr-rdma down
	ip link set eth0 down
	ip link add both type bond
	ip link set eth0 master both
	sdr-rdma up both --name sdr_bond
	sdr-rdma up eth0
	expect "the bond's node" "$(<$CLASS/sdr_bond/device/numa_node)" = 1
	echo 1 >/sys/bus/pci/devices/$NIC/remove
	expect devices "$(ls $CLASS)" = sdr_bond
	sdr-rdma down
}
