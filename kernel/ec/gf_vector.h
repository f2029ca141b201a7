/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The vector loops, included once by the file of each instruction set.
 *
 * A tile is a few vectors of a few outputs. It stays in registers while all sources pass by, so a
 * source is loaded once for all rows, and a factor's table once for all columns. The bytes that
 * fill no vector are computed as the range's last whole vector, of which only they are stored.
 * Nothing is read outside [0, to).
 *
 * The including file provides:
 *   GF_TARGET           the attribute that lets a function use the instructions
 *   GF_ROWS             the most rows of a tile, up to 8
 *   GF_COLUMNS(rows)    the vectors in each row of a tile, up to GF_MAX_COLUMNS
 *   gf_vec              the vector type
 *   struct gf_operand   a vector made ready for multiplying, by gf_prepare()
 *   struct gf_table     a factor made ready for multiplying, by gf_lookup()
 *   gf_madd()           sum + table * operand
 *   gf_madd2()          with GF_PAIRS, and only if two products are cheaper to add at once
 *   GF_PARTS            2 if registers are so few that the nibbles must take turns; it then has
 *                       gf_prepare_part() and gf_lookup_part()
 * and gets vector_add() and vector_multiply_add(), for its struct sdr_gf_ops.
 *
 * A loop over rows or columns must unroll in full, or the tile lands on the stack. Each states the
 * array's size as a second bound, because clang unrolls before inlining makes the first constant.
 */
#ifndef SDR_EC_GF_VECTOR_H
#define SDR_EC_GF_VECTOR_H

#define GF_WIDTH sizeof(gf_vec)
#define GF_MAX_COLUMNS 4
#define GF_ADD_COLUMNS 8

/* A kernel that clears automatic variables would put these arrays on the stack to do so. */
#if __has_attribute(__uninitialized__)
#define GF_IN_REGISTERS __attribute__((__uninitialized__))
#else
#define GF_IN_REGISTERS
#endif

#ifndef GF_PARTS
#define GF_PARTS 1
#define gf_prepare_part(v, part) gf_prepare(v)
#define gf_lookup_part(factor, part) gf_lookup(factor)
#endif

#ifndef GF_PAIRS
#define GF_PAIRS 0
#define gf_madd2(sum, table, in, table2, in2) gf_madd(gf_madd(sum, table, in), table2, in2)
#endif

/* Under UBSan, clang takes minutes over the unrolled loops. ASan still checks their accesses. */
#ifdef __clang__
#pragma clang attribute push(__attribute__((__no_sanitize__("undefined"))), apply_to = function)
#endif

struct gf_unaligned {
	gf_vec v;
} __packed;

static __always_inline GF_TARGET gf_vec gf_load(const u8 *from)
{
	return ((const struct gf_unaligned *)from)->v;
}

static __always_inline GF_TARGET void gf_store(u8 *to, gf_vec v)
{
	((struct gf_unaligned *)to)->v = v;
}

/* Stores all but the first @skip bytes. */
static __always_inline GF_TARGET void gf_finish(u8 *out, gf_vec v, size_t skip)
{
	if (skip) {
		const gf_vec mask = gf_load(sdr_gf.edge + SDR_GF_MAX_WIDTH - skip);

		v = (v & mask) | (gf_load(out) & ~mask);
	}
	gf_store(out, v);
}

static __always_inline GF_TARGET void add_source(gf_vec *tile, const u8 *from, const size_t columns)
{
	size_t c;

#pragma GCC unroll 8
	for (c = 0; c < GF_ADD_COLUMNS; c++)
		if (c < columns)
			tile[c] ^= gf_load(from + c * GF_WIDTH);
}

/* The sources and the output of one plain sum. */
struct gf_class {
	const struct sdr_shard *first;
	const struct sdr_shard *last;
	size_t stride;
	u8 *out;
	bool fresh;
};

/* From the last source to the first, which is faster once they outgrow the L1 cache. */
static __always_inline GF_TARGET void add_tile(const struct gf_class class, size_t pos, size_t skip,
					       const size_t columns)
{
	const struct sdr_shard *src = class.last;
	gf_vec tile[GF_ADD_COLUMNS] GF_IN_REGISTERS;
	u8 *out = class.out + pos;
	size_t c;

#pragma GCC unroll 8
	for (c = 0; c < GF_ADD_COLUMNS && c < columns; c++)
		tile[c] = gf_load(src->data + pos + c * GF_WIDTH);
	while (src != class.first) {
		src -= class.stride;
		add_source(tile, src->data + pos, columns);
	}
	if (unlikely(!class.fresh))
		add_source(tile, out, columns);
#pragma GCC unroll 8
	for (c = 0; c < GF_ADD_COLUMNS && c < columns; c++)
		gf_finish(out + c * GF_WIDTH, tile[c], skip);
}

static __always_inline GF_TARGET void add_class(const struct gf_class class, size_t pos, size_t to)
{
	for (; pos + GF_ADD_COLUMNS * GF_WIDTH <= to; pos += GF_ADD_COLUMNS * GF_WIDTH)
		add_tile(class, pos, 0, GF_ADD_COLUMNS);
	if (pos + 4 * GF_WIDTH <= to) {
		add_tile(class, pos, 0, 4);
		pos += 4 * GF_WIDTH;
	}
	if (pos + 2 * GF_WIDTH <= to) {
		add_tile(class, pos, 0, 2);
		pos += 2 * GF_WIDTH;
	}
	for (; pos < to; pos += GF_WIDTH) {
		const size_t at = min_t(size_t, pos, to - GF_WIDTH);

		add_tile(class, at, pos - at, 1);
	}
}

/* Each of the last sources ends one class. */
static GF_TARGET void vector_add(const struct sdr_gf_sum *sum, u32 from, u32 to)
{
	const size_t rows = sum->rows, stride = sum->stride;
	size_t row = sum->rows > 1 ? sum->n % sum->rows : 0, i;

	for (i = sum->n - rows; i < sum->n; i++, row = row + 1 < rows ? row + 1 : 0) {
		const struct gf_class class = {
			sum->src + row, sum->src + i * stride, rows * stride, sum->out[row],
			sum->fresh
		};

		add_class(class, from, to);
	}
}

/* Adds @count sources, 1 or 2, to a tile. @factor points at the first one's factor for row 0. */
static __always_inline GF_TARGET void multiply_step(gf_vec tile[][GF_MAX_COLUMNS],
						    const u8 *from, const u8 *from2,
						    const u16 *factor, const size_t count,
						    const bool part, const size_t rows,
						    const size_t columns)
{
	struct gf_operand in[GF_MAX_COLUMNS] GF_IN_REGISTERS, in2[GF_MAX_COLUMNS] GF_IN_REGISTERS;
	size_t r, c;

#pragma GCC unroll 8
	for (c = 0; c < GF_MAX_COLUMNS && c < columns; c++) {
		in[c] = gf_prepare_part(gf_load(from + c * GF_WIDTH), part);
		in2[c] = gf_prepare_part(gf_load(from2 + c * GF_WIDTH), part);
	}
#pragma GCC unroll 8
	for (r = 0; r < GF_ROWS && r < rows; r++) {
		const struct gf_table table = gf_lookup_part(factor[r], part);
		const struct gf_table table2 =
			gf_lookup_part(factor[(count - 1) * SDR_EC_MAX_M + r], part);

#pragma GCC unroll 8
		for (c = 0; c < GF_MAX_COLUMNS && c < columns; c++) {
			if (count == 2)
				tile[r][c] = gf_madd2(tile[r][c], table, in[c], table2, in2[c]);
			else
				tile[r][c] = gf_madd(tile[r][c], table, in[c]);
		}
	}
}

static __always_inline GF_TARGET void multiply_tile(const struct sdr_gf_sum *sum, size_t row,
						    size_t pos, size_t skip, const size_t rows,
						    const size_t columns)
{
	const struct sdr_shard *src = sum->src, *last = src + sum->n - 1;
	const u16 *factor = (const u16 *)sum->factor + row;
	gf_vec tile[GF_ROWS][GF_MAX_COLUMNS] GF_IN_REGISTERS;
	u8 *const *out = sum->out + row;
	const gf_vec zero = { 0 };
	size_t r, c;

#pragma GCC unroll 8
	for (r = 0; r < GF_ROWS && r < rows; r++)
#pragma GCC unroll 8
		for (c = 0; c < GF_MAX_COLUMNS && c < columns; c++)
			tile[r][c] = sum->fresh ? zero : gf_load(out[r] + pos + c * GF_WIDTH);
	for (; GF_PAIRS && src < last; src += 2, factor += 2 * SDR_EC_MAX_M)
		multiply_step(tile, src[0].data + pos, src[1].data + pos, factor, 2, false, rows,
			      columns);
	if (!GF_PAIRS || src == last) {
		do {
			const u8 *from = src->data + pos;

			multiply_step(tile, from, from, factor, 1, false, rows, columns);
			if (GF_PARTS == 2) {
				/* Loading it again costs less than a register to keep it. */
				asm volatile("" : "+r" (from));
				multiply_step(tile, from, from, factor, 1, true, rows, columns);
			}
			factor += SDR_EC_MAX_M;
		} while (!GF_PAIRS && ++src <= last);
	}
#pragma GCC unroll 8
	for (r = 0; r < GF_ROWS && r < rows; r++) {
		u8 *to = out[r] + pos;

#pragma GCC unroll 8
		for (c = 0; c < GF_MAX_COLUMNS && c < columns; c++)
			gf_finish(to + c * GF_WIDTH, tile[r][c], skip);
	}
}

static __always_inline GF_TARGET void multiply_rows(const struct sdr_gf_sum *sum, size_t row,
						    size_t pos, size_t to, const size_t rows)
{
	const size_t columns = GF_COLUMNS(rows);

	if (rows > GF_ROWS)
		return;
	for (; pos + columns * GF_WIDTH <= to; pos += columns * GF_WIDTH)
		multiply_tile(sum, row, pos, 0, rows, columns);
	for (; pos < to; pos += GF_WIDTH) {
		const size_t at = min_t(size_t, pos, to - GF_WIDTH);

		multiply_tile(sum, row, at, pos - at, rows, 1);
	}
}

static GF_TARGET void vector_multiply_add(const struct sdr_gf_sum *sum, u32 from, u32 to)
{
	u32 row, rows;

	for (row = 0; row < sum->rows; row += rows) {
		rows = min_t(u32, sum->rows - row, GF_ROWS);
		if (rows == 1)
			multiply_rows(sum, row, from, to, 1);
		else if (rows == 2)
			multiply_rows(sum, row, from, to, 2);
		else if (rows == 3)
			multiply_rows(sum, row, from, to, 3);
		else if (rows == 4)
			multiply_rows(sum, row, from, to, 4);
		else if (rows == 5)
			multiply_rows(sum, row, from, to, 5);
		else if (rows == 6)
			multiply_rows(sum, row, from, to, 6);
		else if (rows == 7)
			multiply_rows(sum, row, from, to, 7);
		else
			multiply_rows(sum, row, from, to, 8);
	}
}

#ifdef __clang__
#pragma clang attribute pop
#endif

#endif
