# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The programs that scripts/build-suites has built for Debian 13.

# suite_find NAME: sets PROGRAMS to its folder, and LOADER to the words that start one of them.
# shellcheck disable=SC2034 # The test files use these.
suite_find() {
	local libraries=$SDR_CACHE/debian13/usr/lib/x86_64-linux-gnu
	[[ -e $SDR_CACHE/suites/$1/complete ]] || fail "$1 is not built; run scripts/build-suites"
	PROGRAMS=$SDR_CACHE/suites/$1/bin
	LOADER=("$libraries/ld-linux-x86-64.so.2" --library-path "$libraries")
}
