# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# NFS over RDMA, from a client on b to a server on a.
# kernels: 6.12 backports
# tier: full
# part: storage

# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"

EXPORT=/run/nfs-export
MOUNT=/run/nfs-mount
DATA=/run/nfs-data

setup() {
	net_up
	devices_up
	net_path rtt=25 loss=1
	modprobe -a nfsd nfsv4 rpcrdma
	mkdir $EXPORT $MOUNT
	mount -t tmpfs none $EXPORT
	mount -t tmpfs none /var/lib/nfs
	mkdir /var/lib/nfs/v4recovery
	touch /var/lib/nfs/{etab,rmtab}
	mount -t nfsd none /proc/fs/nfsd
	exportfs -o rw,fsid=0,no_root_squash,no_subtree_check,insecure "$(addr b 4):$EXPORT"
	rpc.mountd --foreground --no-nfs-version 3 &>"$STATE/mountd.log" &
	echo $! >"$STATE/mountd.pid"
	rpc.nfsd --no-nfs-version 3 --grace-time 10 --lease-time 60 --rdma=20049 4
	head -c "$(amount 8 64)M" /dev/urandom >$DATA
}

# "on" would hide the mount in a mount namespace of its own.
mount_export() {
	nsenter --net=/run/netns/b mount -t nfs -o vers=4.2,proto=rdma,port=20049 "$(addr a 4):/" $MOUNT
}

test_write() {
	mount_export
	carries a "$(stat -c %s $DATA)" dd if=$DATA of=$MOUNT/file bs=1M conv=fsync status=none
	cmp $DATA $EXPORT/file
	umount $MOUNT
}

test_read() {
	mount_export
	carries b "$(stat -c %s $DATA)" cmp $DATA $MOUNT/file
	# Each of these is a call of its own, with data that starts and ends inside a page.
	dd if=$DATA of=$MOUNT/odd bs=12345 count=20 oflag=direct status=none
	dd if=$MOUNT/odd bs=23456 iflag=direct status=none | cmp - <(head -c $((20 * 12345)) $DATA)
	expect "packets lost" $(($(net_dropped a) + $(net_dropped b))) -gt 0
	# The first figures of the transport are its source port, binds and connections.
	expect connections "$(awk '$1 == "xprt:" && $2 == "rdma" {print $5}' /proc/self/mountstats)" -eq 1
	umount $MOUNT
}

no_rc_qps() {
	[[ $(rdma resource show qp && on b rdma resource show qp) != *'type RC'* ]]
}

test_shutdown() {
	rpc.nfsd 0
	kill "$(<"$STATE/mountd.pid")"
	exportfs -ua
	exportfs -f
	wait_until 30 no_rc_qps
	wait_until 30 umount /proc/fs/nfsd
	umount $EXPORT /var/lib/nfs
	rm -r $EXPORT $MOUNT $DATA
}
