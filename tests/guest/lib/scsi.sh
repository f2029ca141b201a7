# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# A disk in Linux's SCSI target, for iSER and SRP.

# shellcheck source=tests/guest/lib/consumer.sh
. "$TOP/tests/guest/lib/consumer.sh"

LIO=/sys/kernel/config/target
BACKSTORE=$LIO/core/fileio_0/disk
DISK=/run/scsi-disk
DISK_MIB=$(amount 8 32)

backstore_up() {
	modprobe -a target_core_file sd_mod
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	truncate -s "${DISK_MIB}M" $DISK
	mkdir -p $BACKSTORE
	echo "fd_dev_name=$DISK,fd_dev_size=$((DISK_MIB << 20))" >$BACKSTORE/control
	echo 1 >$BACKSTORE/enable
}

backstore_down() {
	rmdir $BACKSTORE ${BACKSTORE%/*}
	rm $DISK
}

# lun_up PORTAL-GROUP INITIATOR: lets that initiator use the disk.
lun_up() {
	mkdir "$1/lun/lun_0" "$1/acls/$2" "$1/acls/$2/lun_0"
	ln -s $BACKSTORE "$1/lun/lun_0/disk"
	ln -s "$1/lun/lun_0" "$1/acls/$2/lun_0/disk"
	echo 1 >"$1/enable"
}

# lun_down PORTAL-GROUP INITIATOR
lun_down() {
	echo 0 >"$1/enable"
	rm "$1/acls/$2/lun_0/disk" "$1/lun/lun_0/disk"
	rmdir "$1/acls/$2/lun_0" "$1/acls/$2" "$1/lun/lun_0"
}

# remote_disk: the initiator's block device. A guest has no other SCSI disk.
remote_disk() {
	compgen -G '/dev/sd[a-z]'
}

has_no_remote_disk() {
	! remote_disk >/dev/null
}
