# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Loading, unloading, parameters, and the life of devices and their sockets.
# kernels: 6.12 6.1 backports
# tier: quick
# part: host
# shellcheck source=tests/guest/lib/traffic.sh
. "$TOP/tests/guest/lib/traffic.sh"

# takes NAME VALUE [SHOWN]
takes() {
	parameter "$1" "$2"
	local shown
	read -r shown <"/sys/module/sdr_rdma/parameters/$1"
	expect "$1" "$shown" = "${3:-$2}"
}

# refuses NAME VALUE...: each is refused, and the old value stays.
refuses() {
	local file=/sys/module/sdr_rdma/parameters/$1 before after value
	read -r before <"$file"
	for value in "${@:2}"; do
		if echo "$value" 2>/dev/null >"$file"; then fail "$1 took '$value'"; fi
		read -r after <"$file"
		expect "$1 after '$value'" "$after" = "$before"
	done
}

# sockets HOST PORT: how many UDP sockets are bound to PORT there.
sockets() {
	on "$1" ss -Huan "sport = $2" | wc -l
}

device_is_gone() {
	[[ ! -e /sys/class/infiniband/$1 ]]
}

setup() {
	net_up
	modprobe sdr_rdma
}

test_fractions() {
	expect default "$(parameter switch_threshold) $(parameter target)" = '0.05 0.9995'
	takes switch_threshold 2.5% 0.025
	takes switch_threshold .000001 0.000001
	takes switch_threshold 100% 1
	takes switch_threshold 0.0500000 0.05
	refuses switch_threshold '' . % 1.000001 101% 5 -0.1 0.0000001 0.00001% 0.1x 5%% 1e-3 \
		99999999999999999999
	takes target off
	takes target 99.9% 0.999
	refuses target 0 0.49 1 on
}

test_numbers() {
	local name least most
	while read -r name least most; do
		takes "$name" "$least"
		takes "$name" "$most"
		refuses "$name" $((least - 1)) $((most + 1)) '' x 1x 1.5 4294967297
	done <<-END
		max_retry 0 255
		ec_k 0 200
		ec_m 0 32
		max_overhead 1 3200
		min_pkt_size 0 9188
		max_latency 1 1000000
		max_rate 0 1600000
		initial_rate 0 1600000
		paths 1 16
		min_lanes 1 8
		max_lanes 1 8
		flow_budget 1 1048576
		total_budget 1 1048576
		dscp_data 0 63
		dscp_trimmed 0 63
		dscp_control 0 63
	END
	takes max_overhead 25% 25
	takes max_latency auto
	takes max_random_loss 0.5
	refuses max_random_loss 0.51 -0.1 x ''
	takes max_random_loss 0.1
	takes batching_enable off N
	refuses batching_enable 2 nonsense ''
	takes batching_enable true Y
	refuses udp_port 5000
}

test_policy_is_written_only_in_manual_mode() {
	expect default "$(parameter policy_mode) $(parameter current_policy)" = 'auto none'
	refuses current_policy xor
	takes policy_mode manual
	takes current_policy xor
	refuses current_policy auto rs ''
	refuses policy_mode automatic 1
	takes initial_mode auto
	expect mode "$(parameter policy_mode) $(parameter current_policy)" = 'auto none'
	takes initial_mode mds
	expect mode "$(parameter policy_mode) $(parameter current_policy)" = 'manual mds'
	refuses initial_mode manual
}

test_fixed_controller_needs_a_rate() {
	takes max_rate 0
	refuses congestion_control fixed bbr
	takes max_rate 100
	takes congestion_control fixed
	refuses max_rate 0
	takes congestion_control delay
}

test_lists() {
	takes cpus 0
	refuses cpus '' 1-0 7000 x
	takes cpus any
	takes peer_map '10.0.0.5=192.0.2.7, fd00::0005=2001:db8::7' 10.0.0.5=192.0.2.7,fd00::5=2001:db8::7
	refuses peer_map '' 10.0.0.5 10.0.0.5= 10.0.0.5=fd00::1 10.0.0.256=192.0.2.1 10.0.0.5=224.0.0.1 \
		10.0.0.5=0.0.0.0 10.0.0.5=192.0.2.1, 10.0.0.5=192.0.2.1,10.0.0.6=192.0.2.1 \
		"$(printf '10.0.0.%d=192.0.2.%d,' {1..32}{,} | head -c -1),10.0.1.1=192.0.2.99"
	takes peer_map none
}

test_bad_value_stops_loading() {
	modprobe -r sdr_rdma
	expect_failure 'Invalid argument' modprobe sdr_rdma peer_map=10.0.0.5=192.0.2.7 udp_port=4791
	[[ ! -e /sys/module/sdr_rdma ]] || fail "the module is loaded"
}

test_values_given_at_load_take_effect() {
	modprobe sdr_rdma udp_port=5000 initial_mode=xor cpus=1
	expect "other defaults" "$(parameter paths)" -eq 16
	devices_up
	expect sockets "$(sockets b 5000) $(sockets b 4792)" = '2 0'
	transfer
	expect "parity" "$(counter a ec_parity_bytes)" -gt 0
}

test_unloading_removes_devices_and_sockets() {
	modprobe -r --wait 20000 sdr_rdma
	device_is_gone sdr_a
	device_is_gone sdr_b
	expect sockets "$(sockets a 5000) $(sockets b 5000)" = '0 0'
}

# This also loads the module by its link type.
test_sockets_last_from_first_device_to_last() {
	on b ip link add second type veth
	on b rdma link add first type sdr netdev eth_b
	on b rdma link add second type sdr netdev second
	expect sockets "$(sockets a 4792) $(sockets b 4792)" = '0 2'
	on b rdma link delete first
	expect sockets "$(sockets b 4792)" -eq 2
	on b ip link delete second
	wait_until 30 device_is_gone second
	wait_until 30 has_sockets b 0
}

has_sockets() {
	(($(sockets "$1" 4792) == $2))
}

test_interface_leaves_its_namespace() {
	on b ip link add mover type veth
	on b rdma link add mover type sdr netdev mover
	on b ip link set mover netns r
	wait_until 30 device_is_gone mover
	on r ip link delete mover
}

# The flows still linger, with their routes, when the namespace goes.
test_namespace_is_deletable() {
	devices_up
	transfer_on_both_versions
	ip netns delete b
	wait_until 60 device_is_gone sdr_b
	wait_until 60 router_has_lost_b
}

router_has_lost_b() {
	! ip -n r link show to_b &>/dev/null
}
