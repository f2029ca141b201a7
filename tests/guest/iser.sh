# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# iSCSI over RDMA, from open-iscsi to Linux's target. Linux keeps both in the initial namespace, so
# both use the device of a, and the delay and loss are on the loopback interface.
# kernels: 6.12 backports
# tier: full
# part: storage

# shellcheck source=tests/guest/lib/scsi.sh
. "$TOP/tests/guest/lib/scsi.sh"

TARGET=iqn.2003-01.org.example:target
INITIATOR=iqn.2003-01.org.example:initiator
GROUP=$LIO/iscsi/$TARGET/tpgt_1
PORTAL=$(addr a 4):3260

setup() {
	net_up
	devices_up
	loopback_path 25 1
	modprobe -a ib_iser ib_isert
	backstore_up
	mkdir -p "$GROUP/np/$PORTAL"
	echo 1 >"$GROUP/np/$PORTAL/iser"
	echo 0 >"$GROUP/attrib/authentication"
	lun_up "$GROUP" $INITIATOR

	# The settings and targets of the machine that runs the guest are not the guest's.
	mount -t tmpfs none /etc/iscsi
	mkdir -p /run/lock
	echo "InitiatorName=$INITIATOR" >/etc/iscsi/initiatorname.iscsi
	touch /etc/iscsi/iscsid.conf
	iscsid --foreground &>"$STATE/iscsid.log" &
	wait_until 60 grep -q ISCSIADM /proc/net/unix
}

node() {
	iscsiadm --mode node --targetname $TARGET --portal "$PORTAL" --interface iser "$@"
}

log_in() {
	node --login
	wait_until 30 remote_disk
	expect transport "$(cat /sys/class/scsi_host/*/proc_name)" = iscsi_iser
}

test_discover() {
	local found
	found=$(carries a 1 iscsiadm --mode discovery --type sendtargets --portal "$PORTAL" --interface iser)
	expect targets "$found" = "$PORTAL,1 $TARGET"
	wait_until 30 has_no_rc_qps
}

test_fio_verify() {
	log_in
	verified_disk a "$(remote_disk)" $DISK
	expect "packets lost" "$(loopback_dropped)" -gt 0
	node --logout
	wait_until 30 has_no_remote_disk
	wait_until 30 has_no_rc_qps
}

session_is() {
	grep -qsx "$1" /sys/class/iscsi_session/*/state
}

has_no_stand_ins() {
	! compgen -G '/sys/devices/sdr_rdma.*' >/dev/null
}

# The session hangs from the device's parent in sysfs, where open-iscsi must still find it.
test_session_outlives_its_device() {
	log_in
	devices_down
	wait_until 30 session_is FAILED
	devices_up
	# The target's listener went with the device.
	echo 0 >"$GROUP/np/$PORTAL/iser"
	echo 1 >"$GROUP/np/$PORTAL/iser"
	wait_until 60 session_is LOGGED_IN
	verified_io a "$(remote_disk)" 2 --rw write --bs 128k --iodepth 8
	node --logout
	wait_until 30 has_no_remote_disk
}

test_unloading_waits_for_the_logout() {
	log_in
	modprobe -r sdr_rdma &
	wait_until 30 session_is FAILED
	wait_until 30 grep -qx going /sys/module/sdr_rdma/initstate
	node --logout
	wait $!
	has_no_stand_ins
}

test_target_removal() {
	lun_down "$GROUP" $INITIATOR
	rmdir "$GROUP/np/$PORTAL" "$GROUP" "${GROUP%/*}" $LIO/iscsi
	backstore_down
	loopback_restore
	umount /etc/iscsi
	modprobe -r ib_iser ib_isert
}
