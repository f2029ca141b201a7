# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Debian systems in folders. All of this needs root.

MIRROR=${SDR_MIRROR:-http://deb.debian.org/debian}

# be_root ARGUMENT...: starts the calling script again through sudo, unless root runs it.
be_root() {
	((EUID == 0)) || exec sudo --preserve-env=BUILD,SDR_CACHE,SDR_MIRROR,JOBS "$0" "$@"
}

# bootstrap ROOT SUITE: makes a minimal system, with its log in ROOT.log.
bootstrap() {
	say "Making a system of Debian $2 in $1 (once)"
	rm -rf "$1" "$1.log"
	logged "$1.log" debootstrap --variant=minbase "$2" "$1" "$MIRROR"
	apt-config dump Acquire::http >"$1/etc/apt/apt.conf.d/90host"
}

# in_root ROOT [FOLDER[:NAME]...] -- COMMAND...: runs COMMAND in ROOT, which sees these folders of the
# host, by default under their own names. The mounts end with COMMAND.
in_root() {
	# shellcheck disable=SC2016 # The inner shell expands these.
	unshare --mount bash -ec '
		while [[ $1 != -- ]]; do
			mkdir -p "${1%:*}" "$0${1#*:}"
			mount --rbind "${1%:*}" "$0${1#*:}"
			shift
		done
		exec chroot "$0" "${@:2}"' "$1" /dev /proc "${@:2}"
}
