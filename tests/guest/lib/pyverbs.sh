# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
# Runs rdma-core's own test suite on the device of host a.

PYVERBS=$STATE/pyverbs

# pyverbs_copy ROOT: unpacks the suite of the system at ROOT into $PYVERBS/tests.
pyverbs_copy() {
	rm -rf "$PYVERBS"
	mkdir "$PYVERBS"
	cp -r "$1/usr/share/doc/rdma-core/tests" "$PYVERBS"
	gunzip -f "$PYVERBS"/tests/*.gz
}

# pyverbs_passes COUNT SKIPS PYTHON...: records each case. SKIPS is in tests/verbs/pyverbs.
pyverbs_passes() {
	local here=$TOP/tests/verbs/pyverbs result name status=0
	PYTHONPATH=$PYVERBS:$PYVERBS/tests "${@:3}" "$here/judge.py" "$here/$2" "$PYVERBS/results" \
		--dev "$(device a)" --gid "$(gid_index a)" || status=$?
	while read -r result name; do
		record "$result" "$name"
	done <"$PYVERBS/results"
	expect "status of the suite" $status -eq 0
	expect passes "$(grep -c '^pass' "$PYVERBS/results")" -ge "$1"
}
