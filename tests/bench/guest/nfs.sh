#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# fio on a file that is mounted by NFS 4.0, since later versions allow too few requests at once.
# lib/fio.sh has the settings.
# shellcheck source=tests/bench/guest/lib/fio.sh
. "$(dirname "$0")/lib/fio.sh"
enter_guest 0
# shellcheck source=tests/guest/lib/nfs.sh
. "$TOP/tests/guest/lib/nfs.sh"

remote_work() {
	local result
	truncate -s "${DISK_MIB}M" "$EXPORT/file"
	server_prepare "$EXPORT/file" "$2" "$3"
	job_hosts "$1"
	job_path "$5"
	nfs_mount "$(transport "$1")" 4.0
	result=$(client_work "$MOUNT/file" "${@:2:3}")
	umount "$MOUNT"
	server_check "$EXPORT/file" "$2" "$3" "$result"
	echo "$result"
}

modprobe rpcrdma
sysctl -qw sunrpc.rdma_slot_table_entries=2048 sunrpc.svc_rdma.max_requests=2048
for peer in $(peers sdr bbr cubic); do
	# The server's socket keeps the congestion control that it was made with.
	job_hosts "$peer"
	nfs_up 16
	# The server opens no file until its grace period is over.
	sleep 11
	all_work "$peer"
	nfs_down
done
