#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# fio on an NVMe-oF disk, at depth 1.
#   SDR_SLOWDOWN  5 by default
SDR_PARTS=single SLOWDOWN=${SDR_SLOWDOWN:-5}
# shellcheck source=tests/bench/guest/lib/nvme.sh
. "$(dirname "$0")/lib/nvme.sh"
