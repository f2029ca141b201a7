# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# NFS over RDMA, from a client on b to a server on a.
# kernels: 6.12 backports
# tier: full
# part: storage

# shellcheck source=tests/guest/lib/verbs.sh
. "$TOP/tests/guest/lib/verbs.sh"
# shellcheck source=tests/guest/lib/nfs.sh
. "$TOP/tests/guest/lib/nfs.sh"

DATA=/run/nfs-data

setup() {
	net_up
	devices_up
	net_path rtt=25 loss=1
	nfs_up 4
	head -c "$(amount 8 64)M" /dev/urandom >$DATA
}

test_write() {
	nfs_mount rdma
	carries a "$(stat -c %s $DATA)" dd if=$DATA of=$MOUNT/file bs=1M conv=fsync status=none
	cmp $DATA $EXPORT/file
	umount $MOUNT
}

test_read() {
	nfs_mount rdma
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
	nfs_down
	wait_until 30 no_rc_qps
	rm $DATA
}
