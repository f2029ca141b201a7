# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# The suites of tests/kunit, which run when their module loads. Each of their cases is counted.
# kernels: debug
# tier: quick
# part: host

test_suites() {
	local file result name count=0
	modprobe sdr_kunit
	for file in /sys/kernel/debug/kunit/*/results; do
		# Cases are indented once; their parameters are indented further.
		while read -r result name; do
			record "$result" "$name"
			count=$((count + 1))
		done < <(awk '
			/^    # Subtest: / { suite = $3 }
			/^    not ok / { print "fail", suite "." $4 }
			/^    ok / { print (/# SKIP/ ? "skip" : "pass"), suite "." $3 }' "$file")
		if grep -q '^not ok ' "$file"; then
			cat "$file" >/dev/hvc0
			grep -q '^    not ok ' "$file" || record fail "$(basename "${file%/*}")"
		fi
	done
	expect "KUnit cases" $count -gt 0
}
