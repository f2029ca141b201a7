// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The three algorithms of sealing, from OpenSSL.
#pragma once

#include <optional>

#include "opener/bytes.h"

namespace opener {

Bytes blake2s(View key, View message);
Bytes siphash(View key, View message);
// The plaintext, if the tag is right.
std::optional<Bytes> aes_128_gcm_open(View key, View nonce, View associated, View ciphertext,
                                      View tag);

}  // namespace opener
