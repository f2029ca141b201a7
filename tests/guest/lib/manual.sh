# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Follows a page of the manual, as a user with sudo on minimal Debian systems. Its URL is a local
# clone of HEAD, so what is not committed is not tested.
#
# Guests have no outside network, and an emulated compiler would take over an hour. So the steps
# that fetch and compile run in a chroot, where "uname -r" names the system's own kernel. Two guests
# then boot that kernel from that folder, and run the other steps, with sshd between them.
# shellcheck source=scripts/lib/debian.sh
. "$TOP/scripts/lib/debian.sh"
# shellcheck source=tests/guest/lib/check.sh
. "$TOP/tests/guest/lib/check.sh"

# manual_begin NAME 12|13 OTHER: OTHER is the page's name for the second host.
manual_begin() {
	local suites=([12]=bookworm [13]=trixie)
	suite=${suites[$2]} other=$3 out=$BUILD/$1 stock=$SDR_CACHE/stock-${suites[$2]}
	rm -rf "$out"
	mkdir -p "$out"
	git -c safe.directory='*' clone -q --bare --no-hardlinks "$TOP" "$out/origin"
	(lock "$stock" && update_stock)
}

# page FILE
page() {
	git -C "$out/origin" show "HEAD:$1" | sed 's|git clone URL|git clone file:///srv/origin|'
}

# What a newly installed server has, and ccache. The archive keeps headers only for recent kernels,
# so each run brings the kernel up to date.
update_stock() {
	[[ -e $stock/vmlinuz ]] || bootstrap "$stock" "$suite"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$stock/usr/sbin/policy-rc.d"
	echo force-unsafe-io >"$stock/etc/dpkg/dpkg.cfg.d/unsafe-io"
	logged "$stock.log" in_root "$stock" -- env DEBIAN_FRONTEND=noninteractive INITRD=No sh -c \
		'apt-get update && apt-get install -y --no-install-recommends linux-image-amd64 sudo iproute2 openssh-server ccache'
}

# new_system ROOT: nobody is there to answer apt's or ssh's questions.
new_system() {
	(lock "$stock" && cp -a --reflink=auto "$stock" "$1")
	printf '%s\n' 'APT::Get::Assume-Yes "true";' 'DPkg::Path "/usr/local/bin:/usr/sbin:/usr/bin";' >"$1/etc/apt/apt.conf.d/test"
	# shellcheck disable=SC2016 # The script expands these.
	printf '#!/bin/sh\n[ "$*" = -r ] || exec /usr/bin/uname "$@"\necho %s\n' "$(kernel_of "$1")" |
		install /dev/stdin "$1/usr/local/bin/uname"
	echo "parallel_jobs=$JOBS" | install -D -m 644 /dev/stdin "$1/etc/dkms/framework.conf.d/jobs.conf"
	echo 'user ALL=(ALL) NOPASSWD: ALL' >"$1/etc/sudoers.d/user"
	printf '%s\n' "127.0.0.1 localhost $HOSTNAME" "10.0.0.1 compute" "10.0.0.2 $other" >>"$1/etc/hosts"
	in_root "$1" -- useradd --create-home --shell /bin/bash --password '*' user
	# shellcheck disable=SC2016 # The user's shell expands this.
	as_user "$1" /home/user 'mkdir .ssh && ssh-keygen -q -t ed25519 -N "" -f .ssh/id_ed25519
		cp .ssh/id_ed25519.pub .ssh/authorized_keys
		echo "* $(</etc/ssh/ssh_host_ed25519_key.pub)" >.ssh/known_hosts
		printf "[safe]\ndirectory = *\n" >.gitconfig'
}

# as_user ROOT FOLDER COMMANDS: "A && B" ends no script, so each line's status is looked at.
as_user() {
	local ccache=$SDR_CACHE/stock-ccache
	install -d -o 1000 "$ccache"
	say "\$ $3"
	logged "$out/log" in_root "$1" "$out/origin:/srv/origin" "$ccache:/srv/ccache" -- \
		setpriv --reuid user --regid user --init-groups env -i -C "$2" HOME=/home/user JOBS="$JOBS" \
		CCACHE_DIR=/srv/ccache PATH=/usr/lib/ccache:/usr/local/bin:/usr/bin bash -c "$(strictly "$3")" </dev/null
}

# strictly COMMANDS: an indented line goes on with the one before.
strictly() {
	echo 'set -o pipefail'
	# shellcheck disable=SC2016,SC2001 # The user's shell expands this.
	sed 's/^[^ ]/(($? == 0)) || exit 1\n&/' <<<"$1"
}

# From here to in_guest, the functions run in the guests.
here() {
	echo "\$ $1" >/dev/hvc0
	runuser -l user -c "$(strictly "$1")"
}

there() {
	echo "$other\$ $1" >/dev/hvc0
	runuser -u user -- ssh "$other" bash <<<"$(strictly "$1")"
}

listens() {
	runuser -u user -- ssh -n -o ConnectTimeout=60 "$other" ss -Hltn "sport = $1" | grep -q .
}

# in_guest RANK
in_guest() {
	loud_failures
	# Users may lock this much by default.
	ulimit -l 8192
	# As systemd would.
	modprobe configfs && mount -t configfs none /sys/kernel/config
	modprobe virtio_net
	ip link set eth0 up
	ip address add "10.0.0.$(($1 + 1))/24" dev eth0
	if (($1 == 0)); then hostname compute; else hostname "$other"; fi
	mkdir /run/sshd
	/usr/sbin/sshd
	if (($1 == 0)); then
		wait_until 600 listens 22
		follow_steps
	else
		wait_until 3000 test -e /out/end
	fi
}

# start_guest RANK [QEMU-WORDS]
start_guest() {
	cd /
	ROOT=$out/root OUT=$out/guest$1 CPUS=1 LIMIT=3000 QEMU_ARGS="$(virtio_link "$sockets" "$1") ${2:-}" "$TOP/scripts/guest-run" -c \
		"$(declare -p other "${variables[@]}" && declare -f)
		in_guest $1"
}

# run_guests VARIABLE...: the first guest calls follow_steps, which sees these.
run_guests() {
	local status=0 variables=("$@")
	rm -f "$out/root/usr/local/bin/uname" "$out/guest1/end"
	sockets=$(mktemp -d)
	trap 'rm -r "$sockets"' EXIT
	mkdir -p "$out/guest1"
	start_guest 1 &
	(start_guest 0 "-object filter-dump,id=dump,netdev=link,file=$out/capture") || status=$?
	touch "$out/guest1/end"
	wait $! && return $status
}
