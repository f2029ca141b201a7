# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The packages of "make deb", on a system that has nothing else of the build. DKMS compiles here.
# A guest keeps no disk across a boot, so a boot is played: all is unloaded, and the unit's command run.
# kernels: 6.12
# tier: full
# timeout: 7200
# guest: MEM=3G
# shellcheck source=tests/guest/lib/tools.sh
. "$TOP/tests/guest/lib/tools.sh"

PATH=/usr/sbin:/usr/bin:/sbin:/bin
MODULES=/lib/modules/$(uname -r)

our_files() {
	find /etc /lib/modprobe.d /lib/systemd "$MODULES"/ /usr/bin /usr/include/infiniband /usr/src /usr/lib/*-linux-gnu \
		/usr/share/{bash-completion,doc,man} /usr/share/sdr-rdma /var/lib/{dkms,systemd} -maxdepth 4 \
		\( -name '*sdr[-_.d]*' -o -name 'sch_dcp*' -o -name 'rdma_stat*' -o -name 'rdma_perf*' \) 2>/dev/null || true
}

setup() {
	compgen -G "$BUILD/deb/*.deb" >/dev/null || fail "there are no packages; run 'make deb'"
	rm -rf "$MODULES/extra" /usr/lib/*/libibverbs/libsdr-* /etc/libibverbs.d/sdr.driver
	ln -sfn "$("$TOP/scripts/guest-kernel" "$GUEST_KERNEL")/build" "$MODULES/build"
	depmod
	expect "files before" "$(our_files)" = ''
	net_up
}

test_install() {
	dpkg -i "$BUILD"/deb/sdr-rdma{,-dkms}_*.deb
	[[ $(dkms status -k "$(uname -r)" sdr-rdma) == *installed* ]] || fail "DKMS installed no module"
	modinfo -n sch_dcp
}

test_first_job() {
	sdr-rdma up eth_a --name sdr_a
	on b sdr-rdma up eth_b --name sdr_b
	echo sdr >"$STATE/type"
	net_path rate=100 rtt=20 loss=1
	sdr-rdma doctor "$(addr b)"
	perftest ib_write_bw -n 100
}

test_devices_are_back_after_a_boot() {
	local unit=/lib/systemd/system/sdr-rdma.service
	sed -i 's/^#sdr0 = eth0/sdr_a = eth_a/; s/^#paths = 16/paths = 4/' /etc/sdr-rdma.conf
	unload
	expect unit "$(systemctl is-enabled sdr-rdma)" = enabled
	systemd-analyze verify --man=no $unit
	sed -n 's/^ExecStart=//p' $unit | sh
	holds '[.devices[] | .device, .state] == ["sdr_a", "active"]' sdr-rdma status --json
	expect paths "$(parameter paths)" = 4
}

test_removal_leaves_nothing() {
	dpkg --purge sdr-rdma sdr-rdma-dkms
	expect devices "$(ls /sys/class/infiniband)" = ''
	expect "files left" "$(our_files)" = ''
	rmmod sdr_rdma
	expect_failure 'not found' modprobe sdr_rdma
}
