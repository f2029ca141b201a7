#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# fio on an NVMe-oF disk, with three bandwidth-delay products outstanding.
#   SDR_SLOWDOWN  15 by default. With 5, the emulator is nearly out of CPU, and its pauses look like a queue
SDR_PARTS=deep SLOWDOWN=${SDR_SLOWDOWN:-15}
# shellcheck source=tests/bench/guest/lib/nvme.sh
. "$(dirname "$0")/lib/nvme.sh"
