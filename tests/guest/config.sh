# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The configuration file against the real module, and the commands that add and remove devices.
# kernels: 6.12 backports
# tier: quick
# part: host
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

FIXTURES=$TOP/tests/unit/tools

parameters() {
	grep '' /sys/module/sdr_rdma/parameters/*
}

# with_file LINE...: /etc/sdr-rdma.conf and the modprobe rule, until the case ends.
with_file() {
	trap 'rm -f /etc/sdr-rdma.conf /etc/modprobe.d/sdr-rdma.conf' EXIT
	printf '%s\n' "$@" >/etc/sdr-rdma.conf
	mkdir -p /etc/modprobe.d
	sed "s|@CMAKE_INSTALL_FULL_BINDIR@|$BUILD/bin|" "$TOP/userspace-tools/system/modprobe.conf.in" \
		>/etc/modprobe.d/sdr-rdma.conf
}

setup() {
	net_up
	modprobe sdr_rdma
}

test_tools_say_that_the_module_is_not_loaded() {
	unload
	expect_failure 'module is not loaded' sdr-rdma apply -c "$FIXTURES/released.conf"
	expect_failure 'module is not loaded' sdr-rdma status
	expect_failure 'module is not loaded' rdma_stat
	expect_failure 'module is not loaded' rdma_perf -T ec_stats
	expect_failure 'run as root' unprivileged sdr-rdma up eth_a
}

test_up_and_down() {
	holds '.devices[0] | .device == "sdr0" and .state == "active" and
		.gid_index == (.gids[] | select(.address == "10.0.1.1").gid)' released status sdr-rdma up eth_a --json
	holds '[.devices[].device] == ["sdr0"]' sdr-rdma up eth_a --json
	holds '[.devices[].device] == ["sdr1"]' on b sdr-rdma up eth_b --json
	expect_failure 'already on eth_a' sdr-rdma up eth_a --name other
	expect_failure 'no interface named' sdr-rdma up absent
	expect_failure 'empty' sdr-rdma down ''
	expect_failure 'neither' sdr-rdma down sdr1
	expect_failure 'run as root' unprivileged sdr-rdma down sdr0
	holds '.removed == ["sdr1"]' on b sdr-rdma down --json
	holds '.removed == ["sdr0"]' released down sdr-rdma down eth_a --json
	expect devices "$(ls /sys/class/infiniband)" = ''
}

test_a_vlan_stands_for_the_interface_beneath_it() {
	ip link add link eth_a name tagged up type vlan id 100
	with_file '[devices]' 'sdr7 = tagged'
	holds '.devices[0] | .device == "sdr7" and .interface == "eth_a"' sdr-rdma up --json
	sdr-rdma apply
	holds '[.devices[].device] == ["sdr7"]' sdr-rdma up tagged --json
	holds '.removed == ["sdr7"]' sdr-rdma down tagged --json
	ip link delete tagged
}

test_the_installed_file_shows_the_defaults() {
	local before
	before=$(parameters)
	sed -E '/^#sdr0/d; s/^#([a-z])/\1/' "$TOP/userspace-tools/system/sdr-rdma.conf" >/run/defaults.conf
	holds '.parameters | length > 15' sdr-rdma apply -c /run/defaults.conf --json
	expect parameters "$(parameters)" = "$before"
}

# A unit test finds each key in the documentation.
test_each_parameter_is_a_key() {
	local name
	for name in /sys/module/sdr_rdma/parameters/*; do
		printf '%s\n' "${name##*/} = 0"
	done >/run/all.conf
	expect "unknown keys" "$(split -l 10 --filter='sdr-rdma apply --check -c /dev/stdin 2>&1 || true' /run/all.conf |
		grep -c 'this key belongs in')" -eq "$(wc -l </run/all.conf)"
}

test_a_refusal_undoes_everything() {
	local before
	parameter initial_mode xor
	before=$(parameters)
	with_file '[ec_policy]' 'policy_mode = auto' 'max_retry = 9' '[transport]' 'congestion_control = fixed' \
		'max_rate = 1G' '[offload]' 'cpus = 60000'
	expect_failure 'sdr-rdma.conf:8: cpus: .*Nothing was applied' sdr-rdma apply
	expect_failure 'sdr-rdma.conf:3: max_retry: .*run as root' unprivileged sdr-rdma apply
	# The second device is refused, since its interface carries no IP.
	ip link add bus type vcan
	with_file '[ec_policy]' 'max_retry = 9' '[devices]' 'first = eth_a' 'second = bus'
	expect_failure 'sdr-rdma.conf:5: second: .*Nothing was applied' sdr-rdma apply
	ip link delete bus
	with_file '[ec_policy]' 'max_retry = 9' '[network]' 'udp_port = 5000'
	expect_failure 'sdr-rdma.conf:4: udp_port: .*loaded with port 4792' sdr-rdma apply
	expect parameters "$(parameters)" = "$before"
	expect devices "$(ls /sys/class/infiniband)" = ''
}

test_loading_the_module_applies_the_file() {
	local name value
	unload
	with_file "$(<"$FIXTURES/released-full.conf")"
	modprobe sdr_rdma
	while read -r _ name _ value; do
		expect "$name" "$(parameter "$name")" = "$value"
	done < <(sdr-rdma apply --check | grep ^parameter)
	holds '.devices[0] | .device == "sdr0" and .udp_port == 5000' sdr-rdma status --json
	released apply sdr-rdma apply --json
	unload
	modprobe sdr_rdma paths=2 udp-port=6000
	expect "options over the file" "$(parameter paths) $(parameter udp_port) $(parameter ec_k)" = '2 6000 32'
}

test_the_kernels_own_request_applies_the_file() {
	unload
	with_file "$(<"$FIXTURES/released.conf")"
	rdma link add asked type sdr netdev eth_a
	expect max_latency "$(parameter max_latency)" = 100
}

test_a_bad_file_does_not_keep_the_module_out() {
	unload
	with_file '[ec_policy]' 'max_retry = 9' 'k = many'
	[[ $(modprobe sdr_rdma 2>&1) == *'sdr-rdma.conf:3: k:'* ]] || fail "modprobe did not name the line"
	expect max_retry "$(parameter max_retry)" = 3
}
