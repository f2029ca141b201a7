# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# SRP over rdma_cm, from an initiator on b to a target on a. The target's use_srq stays off, since
# ib_srpt then raises a kernel warning whenever it closes a channel; see nvme_srq.sh instead.
# kernels: 6.12 backports
# tier: full
# part: storage

# shellcheck source=tests/guest/lib/scsi.sh
. "$TOP/tests/guest/lib/scsi.sh"

PORT=5555
CHANNELS=2

first_gid() {
	tr -d : <"/sys/class/infiniband/$(device "$1")/ports/1/gids/0"
}

portal_group() {
	echo "$LIO/srpt/0x$(first_gid a)/tpgt_1"
}

# An initiator's name is its first GID, with zeros for the prefix.
initiator() {
	first_gid b | sed s/^fe80/0x0000/
}

setup() {
	net_up
	devices_up
	net_path rtt=25 loss=1
	modprobe -a ib_srp ib_srpt
	backstore_up
	mkdir -p "$(portal_group)"
	echo $PORT >$LIO/srpt/discovery_auth/rdma_cm_port
	lun_up "$(portal_group)" "$(initiator)"
}

# The initiator connects from the namespace of the writer. "on" would also give it another sysfs.
log_in() {
	local guid
	guid=$(tr -d : </sys/module/ib_srpt/parameters/srpt_service_guid)
	nsenter --net=/run/netns/b tee "/sys/class/infiniband_srp/srp-$(device b)-1/add_target" \
		<<<"id_ext=$guid,ioc_guid=$guid,dest=$(addr a 4):$PORT,ch_count=$CHANNELS"
	wait_until 30 remote_disk
	expect channels "$(rc_qps RTS | wc -l)" -eq $CHANNELS
}

log_out() {
	echo 1 | tee /sys/class/srp_remote_ports/*/delete
	wait_until 30 has_no_remote_disk
	wait_until 30 has_no_rc_qps
}

test_fio_verify() {
	log_in
	verified_disk b "$(remote_disk)" $DISK
	expect "packets lost" $(($(net_dropped a) + $(net_dropped b))) -gt 0
	log_out
}

test_device_removal_under_an_initiator() {
	log_in
	rdma link delete "$(device b)"
	wait_until 30 has_no_remote_disk
	on b rdma link add "$(device b)" type sdr netdev eth_b
	wait_until 60 device_is_ready b
	log_in
	verified_io b "$(remote_disk)" 2 --rw write --bs 128k --iodepth 8
	log_out
}

test_target_removal() {
	local group
	group=$(portal_group)
	lun_down "$group" "$(initiator)"
	echo 0 >$LIO/srpt/discovery_auth/rdma_cm_port
	rmdir "$group" "${group%/*}" $LIO/srpt
	backstore_down
	modprobe -r ib_srp ib_srpt
}
