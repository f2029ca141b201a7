#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Copies of one file, by rcopy and over NFS. Each has a new network, and is compared with its source.
# The peers are close, so each copy is made three times.
#   SDR_SIZES  MB, "20 100" by default
#   SDR_PARTS  runs only these, of: by_rcopy to_nfs from_nfs
# shellcheck source=tests/bench/guest/lib/jobs.sh
. "$(dirname "$0")/lib/jobs.sh"
enter_guest 0
# shellcheck source=tests/guest/lib/nfs.sh
. "$TOP/tests/guest/lib/nfs.sh"

readonly SOURCE=/dev/shm/source COPY=/dev/shm/copy

# timed_copy CASE PEER RESULT COMMAND...: COMMAND must make RESULT a copy of the source.
timed_copy() {
	local start=$EPOCHREALTIME seconds=''
	if "${@:4}" >/dev/null; then seconds=$(calculate "$EPOCHREALTIME - $start"); fi
	cmp $SOURCE "$3" || seconds=''
	figure "$1" "$2" s "$seconds"
	rm -f "$3"
}

# Each of these takes PEER and MB.
by_rcopy() {
	local rcopy=(rcopy)
	[[ $1 == sdr ]] || rcopy=(env LD_PRELOAD="$BUILD/lib/libsdr_over_tcp.so" rcopy)
	server_start a "${rcopy[@]}"
	timed_copy "$2 MB by rcopy" "$1" $COPY on b "${rcopy[@]}" $SOURCE "$(addr a):$COPY"
	server_stop
}

to_nfs() {
	nfs_mount "$(transport "$1")"
	timed_copy "$2 MB to an NFS server" "$1" "$EXPORT/file" cp $SOURCE "$MOUNT/file"
	umount "$MOUNT"
}

from_nfs() {
	cp $SOURCE "$EXPORT/file"
	nfs_mount "$(transport "$1")"
	echo 16384 >"/sys/class/bdi/$(mountpoint -d "$MOUNT")/read_ahead_kb"
	timed_copy "$2 MB from an NFS server" "$1" $COPY cp "$MOUNT/file" $COPY
	umount "$MOUNT"
	rm "$EXPORT/file"
}

mkdir -p /etc/rdma/rsocket
echo $((32 << 20)) | tee /etc/rdma/rsocket/{mem,wmem}_default >/dev/null
for peer in $(peers sdr bbr cubic); do
	# The server's socket keeps the congestion control that it was made with.
	job_hosts "$peer"
	nfs_up 16
	for size in ${SDR_SIZES:-20 100}; do
		head -c "${size}MB" /dev/urandom >$SOURCE
		for part in ${SDR_PARTS:-by_rcopy to_nfs from_nfs}; do
			for _ in 1 2 3; do
				job_hosts "$peer"
				job_path "$LOSS"
				$part "$peer" "$size"
			done
		done
	done
	nfs_down
done
