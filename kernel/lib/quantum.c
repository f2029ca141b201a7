// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lib/quantum.h"

DEFINE_PER_CPU(u32, sdr_quantum_used);
