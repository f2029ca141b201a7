# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# An NVMe-oF target on host a, and the commands of its initiator.

NQN=nqn.2014-08.org.example:sdr-rdma
SUBSYSTEM=/sys/kernel/config/nvmet/subsystems/$NQN
PORT=/sys/kernel/config/nvmet/ports/1

# target_up rdma|tcp BLOCK-DEVICE [PARAMETER=VALUE...]
target_up() {
	local setting
	modprobe "nvmet-$1"
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	mkdir $SUBSYSTEM $SUBSYSTEM/namespaces/1 $PORT
	echo 1 >$SUBSYSTEM/attr_allow_any_host
	echo "$2" >$SUBSYSTEM/namespaces/1/device_path
	echo 1 >$SUBSYSTEM/namespaces/1/enable
	echo "$1" >$PORT/addr_trtype
	echo ipv4 >$PORT/addr_adrfam
	addr a 4 >$PORT/addr_traddr
	echo 4420 >$PORT/addr_trsvcid
	for setting in "${@:3}"; do echo "${setting#*=}" >"$PORT/param_${setting%%=*}"; done
	ln -s $SUBSYSTEM $PORT/subsystems/
}

target_down() {
	rm $PORT/subsystems/$NQN
	rmdir $PORT $SUBSYSTEM/namespaces/1 $SUBSYSTEM
}

# fabric rdma|tcp discover|connect [ARGUMENT...]
fabric() {
	modprobe "nvme-$1"
	nvme "$2" --transport "$1" --traddr "$(addr a 4)" --trsvcid 4420 --hostnqn "$NQN:host" \
		--hostid 11111111-2222-3333-4444-555555555555 "${@:3}"
}

namespace_path() {
	compgen -G '/dev/nvme[0-9]*n1'
}
