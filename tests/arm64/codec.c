// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The arm64 codecs against ISA-L's parity. In C, since it shares the KUnit suite's checks.
#include <stdio.h>

#include "kunit/codec_check.h"

static struct codec_check check;

static bool passes(const struct codec_vector* v) {
  return codec_check_encode(&check, v) == v->digest && codec_check_decode(&check, v);
}

// Every length around the tile sizes, for which the scalar code supplies the digest.
static bool agrees_with_scalar(enum sdr_code code) {
  for (u32 len = 1; len <= 300; len++) {
    struct codec_vector v = {code, 11, 1 + len % 9, len, len % 4 == 0, 0};

    sdr_codec_select("scalar");
    v.digest = codec_check_encode(&check, &v);
    if (sdr_codec_select("neon") || !passes(&v)) return false;
  }
  return true;
}

static bool matches_isal(const char* name) {
  if (sdr_codec_select(name)) return false;
  for (size_t i = 0; i < ARRAY_SIZE(codec_vectors); i++)
    if (!passes(&codec_vectors[i])) return false;
  return true;
}

static int report(bool ok, const char* what) {
  printf("%s arm64: %s\n", ok ? "ok" : "not ok", what);
  return !ok;
}

int main(void) {
  int failed = 0;

  sdr_codec_init();
  failed += report(!strcmp(sdr_codec_name(), "neon"), "NEON is the default");
  failed += report(matches_isal("neon"), "NEON matches ISA-L");
  failed += report(matches_isal("scalar"), "scalar matches ISA-L");
  failed += report(agrees_with_scalar(SDR_CODE_XOR), "XOR at every length");
  failed += report(agrees_with_scalar(SDR_CODE_MDS), "MDS at every length");
  return failed;
}
