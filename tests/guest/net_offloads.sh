# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Data is right with each of an interface's offloads on and off.
# kernels: 6.12
# tier: full
# part: network
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

# offloads MTU SETTING...: a new network whose hosts have these ethtool settings.
offloads() {
	local host
	MTU=$1 net_up
	for host in a b; do
		on $host ethtool -K eth_$host "${@:2}" >/dev/null
	done
	devices_up
}

# merging: has b's interface hold packets long enough to merge them, however slow the guest is.
merging() {
	net_gro
	on b sh -c 'echo 20000000 >/sys/class/net/eth_b/gro_flush_timeout'
}

packets_were_merged() {
	local skbs
	skbs=$(on b nstat -asz IpInReceives Ip6InReceives | awk '/^Ip/ {n += $2} END {print n}')
	expect "skbs that reached IP" "$skbs" -lt "$(counter b port_rcv_packets)"
	expect "receive errors" "$(counter b port_rcv_errors)" -eq 0
}

# A fixed rate makes batches as large as they get, however slow the guest is.
setup() {
	modprobe sdr_rdma max_rate=2000 congestion_control=fixed
}

test_batches_stay_whole() {
	offloads 1500 tx-udp-segmentation on
	captured transfer_on_both_versions
	expect "skbs above the MTU" "$(capture_count 'udp and greater 10000')" -gt 0
}

test_no_segmentation() {
	offloads 1500 tx-udp-segmentation off
	captured transfer_on_both_versions
	expect "skbs above the MTU" "$(capture_count 'udp and greater 1515')" -eq 0
}

test_no_checksum() {
	offloads 9000 tx off rx off
	transfer_on_both_versions
	expect "receive errors" "$(counter b port_rcv_errors)" -eq 0
}

test_no_scatter_gather() {
	offloads 9000 sg off
	transfer_on_both_versions
}

test_gro() {
	local mtu
	for mtu in 1500 9000; do
		offloads $mtu tx-udp-segmentation off
		merging
		transfer_on_both_versions
		packets_were_merged
	done
}

# Linear skbs are merged as a list, not as fragments.
test_gro_of_linear_packets() {
	offloads 1500 sg off
	merging
	transfer_on_both_versions
	packets_were_merged
}
