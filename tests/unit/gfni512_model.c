// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Takes the place of gf_gfni512.c, with its instructions in plain C. So the loops for 64 bytes and
// for pairs of sources are tested on any CPU. In C, since gf_vector.h is.
#include "ec/gf.h"

#define GF_TARGET
#define GF_ROWS 8
#define GF_COLUMNS(rows) ((rows) <= 4 ? 4 : 2)
#define GF_PAIRS 1

typedef u8 gf_vec __attribute__((__vector_size__(64)));

struct gf_operand {
  gf_vec bytes;
};

struct gf_table {
  u64 matrix;
};

#define gf_prepare(v) ((struct gf_operand){v})
#define gf_lookup(factor) ((struct gf_table){*sdr_gf_matrix(factor)})
#define gf_madd2(sum, table, in, table2, in2) gf_madd(gf_madd(sum, table, in), table2, in2)

// GF2P8AFFINEQB: bit i of a product is the parity of the bits that byte 7 - i of the matrix
// selects.
static noinline gf_vec gf_madd(gf_vec sum, struct gf_table table, struct gf_operand in) {
  for (int bit = 0; bit < 8; bit++) {
    gf_vec parity = in.bytes & (u8)(table.matrix >> 8 * (7 - bit));

    for (int half = 4; half; half /= 2) parity ^= parity >> half;
    sum ^= (parity & 1) << bit;
  }
  return sum;
}

static bool model_usable(void) { return true; }

#include "ec/gf_vector.h"

const struct sdr_gf_ops sdr_gf_gfni512 = {
    .name = "model",
    .usable = model_usable,
    .width = GF_WIDTH,
    .cheap_products = true,
    .add = vector_add,
    .multiply_add = vector_multiply_add,
};
