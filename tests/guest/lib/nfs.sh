# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# An NFS server on host a, which exports a folder in memory, and its client on b.

EXPORT=/run/nfs-export
MOUNT=/run/nfs-mount

# nfs_up THREADS: listens on TCP, and for RDMA on every device that there is or will be.
nfs_up() {
	modprobe -a nfsd nfsv4 rpcrdma
	mkdir $EXPORT $MOUNT
	mount -t tmpfs none $EXPORT
	mount -t tmpfs none /var/lib/nfs
	mkdir /var/lib/nfs/v4recovery
	touch /var/lib/nfs/{etab,rmtab}
	mount -t nfsd none /proc/fs/nfsd
	# As a server with more memory would choose.
	echo 1048576 >/proc/fs/nfsd/max_block_size
	exportfs -o rw,fsid=0,no_root_squash,no_subtree_check,insecure "$(addr b 4):$EXPORT"
	rpc.mountd --foreground --no-nfs-version 3 &>"$STATE/mountd.log" &
	echo $! >"$STATE/mountd.pid"
	rpc.nfsd --no-nfs-version 3 --grace-time 10 --lease-time 60 --rdma=20049 "$1"
}

# nfs_mount rdma|tcp [VERSION]: "on" would hide the mount in a mount namespace of its own.
nfs_mount() {
	local port=2049
	[[ $1 != rdma ]] || port=20049
	nsenter --net=/run/netns/b mount -t nfs -o "vers=${2:-4.2},proto=$1,port=$port" "$(addr a 4):/" $MOUNT
}

nfs_down() {
	rpc.nfsd 0
	kill "$(<"$STATE/mountd.pid")"
	exportfs -ua
	exportfs -f
	wait_until 30 umount /proc/fs/nfsd
	umount $EXPORT /var/lib/nfs
	rm -r $EXPORT $MOUNT
}
