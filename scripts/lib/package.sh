# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# What the builds of Debian and RPM packages share.

VERSION=$(sed -n 's/^PACKAGE_VERSION=//p' "$TOP/dkms.conf")

# copy_sources DIR: packages are built from a copy, so that the checkout stays as it is.
copy_sources() (
	cd "$TOP" || exit
	if ! grep -q "^project(.* VERSION $VERSION " CMakeLists.txt || ! grep -qx "Version: *$VERSION" rpm/sdr-rdma.spec ||
		[[ $(head -n 1 debian/changelog) != *"($VERSION)"* ]]; then
		die "CMakeLists.txt, debian/changelog and rpm/sdr-rdma.spec must have the version of dkms.conf, $VERSION"
	fi
	mkdir -p "$1"
	cp -a CHANGELOG.md CMakeLists.txt COPYING Kbuild dkms.conf Documentation LICENSES cmake debian kernel \
		providers userspace-tools "$1"
)
