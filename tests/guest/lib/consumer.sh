# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# For the kernel's own users of RDMA, some of which run only in the initial namespace.

# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

# loopback_path RTT LOSS: in ms and per cent, for two ends on the device of a.
loopback_path() {
	# tbf cuts GSO batches up, so that netem loses single packets of at most 9000 bytes.
	ip link set lo mtu 9000
	tc qdisc add dev lo root handle 1: tbf rate 100gbit burst 18100 peakrate 200gbit mtu 9100 limit 64m
	tc qdisc add dev lo parent 1: handle 2: netem limit 100000 delay $(($1 * 500))us loss "$2%"
}

loopback_dropped() {
	tc -s -j qdisc show dev lo | jq '.[1].drops'
}

loopback_restore() {
	tc qdisc delete dev lo root
	ip link set lo mtu 65536
}

# rc_qps [STATE]: the numbers of the RC QPs of the device of a.
rc_qps() {
	rdma resource show qp link "$(device a)/1" type RC ${1:+state "$1"} | sed 's/.* lqpn \([0-9]*\).*/\1/'
}

has_no_rc_qps() {
	[[ $(rc_qps) == '' ]]
}

# stays_connected COMMAND...: these consumers reconnect and try again after an error, which would hide it.
stays_connected() {
	local before
	before=$(rc_qps RTS)
	expect "QPs that are ready" "$before" != ''
	"$@"
	expect "QPs afterwards" "$(rc_qps RTS)" = "$before"
}

# verified_io HOST BLOCK-DEVICE MIB FIO-ARGUMENT...: writes that much from an initiator on HOST to a
# target on a, and reads it back.
verified_io() {
	local host=$1 bytes=$(($3 << 20))
	set -- stays_connected fio --name verify --filename "$2" --direct 1 --ioengine libaio --size $bytes \
		--verify crc32c --verify_fatal 1 --verify_state_save 0 --output "$STATE/fio.log" "${@:4}"
	if [[ $host == a ]]; then
		carries a $((2 * bytes)) "$@"
	else
		carries a $bytes carries "$host" $bytes "$@"
	fi
}

# verified_disk HOST BLOCK-DEVICE FILE: FILE holds the target's disk.
verified_disk() {
	local mib=$(($(stat -c %s "$3") >> 20))
	# Small writes travel inside the command, and the target READs larger ones.
	verified_io "$1" "$2" $((mib / 4)) --rw randwrite --bs 4k --iodepth 64
	verified_io "$1" "$2" $mib --rw randwrite --bs 128k --iodepth 32
	# These buffers start and end inside a page.
	verified_io "$1" "$2" $((mib / 4)) --rw write --bs 64k --iomem_align 512 --iodepth 32
	verified_io "$1" "$2" $mib --rw write --bs 1M --iodepth 8
	dd if="$2" bs=4M iflag=direct status=none | cmp - "$3"
}
