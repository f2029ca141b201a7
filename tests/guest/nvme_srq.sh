# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A kernel target whose QPs share receive queues: NVMe-oF, with both ends on the device of a.
# kernels: 6.12 backports
# tier: full
# part: storage

# shellcheck source=tests/guest/lib/consumer.sh
. "$TOP/tests/guest/lib/consumer.sh"
# shellcheck source=tests/guest/lib/nvme.sh
. "$TOP/tests/guest/lib/nvme.sh"

DISK=/run/nvme-disk

setup() {
	net_up
	devices_up
	loopback_path 25 1
	# The least size that it allows, so that each receive is used many times.
	modprobe nvmet-rdma use_srq=1 srq_size=256
	modprobe loop
	truncate -s "$(amount 8 32)M" $DISK
	target_up rdma "$(losetup --find --show $DISK)"
}

# srq_users: how many QPs take their receives from an SRQ of the device of a. rdma lists them as 3-5,8.
srq_users() {
	rdma resource show srq dev "$(device a)" | sed -n 's/.* lqpn \([^ ]*\).*/\1/p' | tr , '\n' |
		awk -F - '{count += $NF - $1 + 1} END {print count + 0}'
}

# Every QP of the target, which has half of them, must be on an SRQ.
connect() {
	fabric rdma connect --nqn "$NQN"
	wait_until 30 namespace_path
	expect "twice the QPs on an SRQ" $((2 * $(srq_users))) -eq "$(rc_qps RTS | wc -l)"
}

has_no_srqs() {
	[[ $(rdma resource show srq dev "$(device a)") == '' ]]
}

disconnect() {
	nvme disconnect --nqn "$NQN"
	wait_until 30 has_no_rc_qps
	wait_until 30 has_no_srqs
}

test_fio_verify() {
	connect
	verified_disk a "$(namespace_path)" $DISK
	expect "packets lost" "$(loopback_dropped)" -gt 0
	disconnect
}

qps_are() {
	[[ $(rc_qps) == "$1" ]]
}

# Each discovery puts one more QP on an SRQ, and destroys it.
test_other_qps_come_and_go() {
	local i qps
	connect
	qps=$(rc_qps)
	for ((i = 0; i < $(amount 3 20); i++)); do fabric rdma discover >/dev/null; done
	wait_until 30 qps_are "$qps"
	verified_io a "$(namespace_path)" 2 --rw randwrite --bs 4k --iodepth 64
	disconnect
}

test_target_removal() {
	target_down
	losetup --detach-all
	rm $DISK
	loopback_restore
	modprobe -r nvmet-rdma nvme-rdma
}
