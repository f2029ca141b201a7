#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The judge of congestion control, on networks that no tuning has used. After tuning on them, take new seeds.
exec "${BUILD:-build}/bin/sdr_judge" --seed 1600001 --seeds 1000 --json
