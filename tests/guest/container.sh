# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What Documentation/containers.md says an unprivileged container needs, under runc.
# kernels: 6.12
# tier: full
# part: namespaces
# shellcheck source=tests/guest/lib/pods.sh
. "$TOP/tests/guest/lib/pods.sh"

readonly bundle=/run/bundle

# The image is the node's files, with the provider in place of a link into the build.
setup() {
	local provider
	for provider in /usr/lib/*/libibverbs/libsdr-rdmav*.so; do
		cp --remove-destination "$(realpath "$provider")" "$provider"
	done
	install "$BUILD/bin/sdr-rdma" /usr/local/bin/
	mkdir -p $bundle/rootfs
	mount --bind / $bundle/rootfs
	(cd $bundle && runc spec && mv config.json default.json)
}

# configure FILTER COMMAND...: for a user with no capabilities, in pod 1. Each node in
# /dev/infiniband is given to it, as runtimes do with a device that is a folder. Then comes FILTER.
configure() {
	stat -c '{"path": "%n", "type": "c", "major": %Hr, "minor": %Lr, "fileMode": 438}' /dev/infiniband/* |
		jq -s --slurpfile spec $bundle/default.json --args '. as $nodes | $spec[0]
			| .process += {terminal: false, args: $ARGS.positional, user: {uid: 1000, gid: 1000}, capabilities: {},
				rlimits: [{type: "RLIMIT_MEMLOCK", soft: 67108864, hard: 67108864}]}
			| (.linux.namespaces[] | select(.type == "network")).path = "/run/netns/pod1"
			| .linux.cgroupsPath = "/container"
			| .linux.devices = $nodes
			| .linux.resources.devices += [$nodes[] | {allow: true, type, major, minor, access: "rw"}]
			| '"$1" -- "${@:2}" >$bundle/config.json
}

# contained FILTER COMMAND...
contained() {
	configure "$@"
	timeout 120 runc run --bundle $bundle container
}

# ping_from_container FILTER
ping_from_container() {
	configure "$1" rping -c -a "$(addr b)" -V -C 3 -S 60000
	server_start b rping -s -a "$(addr b)" -V -C 3 -S 60000
	client_run a runc run --bundle $bundle container
}

pod_with_device() {
	node_up "$1"
	sdr-rdma up eth_a >/dev/null
	pod_up 1 macvlan
	pod_add 1
	name=$(devices_of pod1)
	ping_from_container .
	holds 'all(.findings[]; .level != "problem")' contained . sdr-rdma doctor --json "$(addr b)"
	holds "[.devices[] | .device, .gid_index >= 0] == [\"$name\", true]" contained . sdr-rdma status --json
}

# opens DEVICE: whether the container can open the uverbs node of the node's DEVICE.
opens() {
	local node
	node=$(grep -lx "$1" /sys/class/infiniband_verbs/*/ibdev)
	node=${node%/ibdev}
	contained . sh -c ": <>/dev/infiniband/${node##*/}"
}

test_shared_mode_shows_every_device() {
	pod_with_device shared
	expect devices "$(contained . ls /sys/class/infiniband | sort | xargs)" = "$(printf '%s\n' sdr0 sdr_b "$name" | sort | xargs)"
	opens sdr0
}

test_exclusive_mode_shows_only_its_own() {
	pod_with_device exclusive
	expect devices "$(contained . ls /sys/class/infiniband)" = "$name"
	expect_failure 'not permitted' opens sdr0
	expect "NUMA node" "$(contained . cat "/sys/class/infiniband/$name/device/numa_node")" = -1
}

test_each_need_is_real() {
	pod_with_device exclusive
	expect_failure 'not permitted' contained '.linux.devices = [] | .linux.resources.devices |= .[:1]
		| .mounts += [{source: "/dev/infiniband", destination: "/dev/infiniband", options: ["bind"]}]' \
		sh -c ': <>/dev/infiniband/rdma_cm'
	expect_failure reg_mr ping_from_container '.process.rlimits[0] += {soft: 65536, hard: 65536}'
	expect_failure 'No RDMA devices' ping_from_container '.linux.maskedPaths += ["/etc/libibverbs.d/sdr.driver"]'
}
