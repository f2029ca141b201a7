/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef SDR_PORT_CRYPTO_H
#define SDR_PORT_CRYPTO_H

int sdr_crypto_init(void);
void sdr_crypto_exit(void);
/* The kernel's name for the code that it chose for AES-GCM. */
const char *sdr_cipher_name(void);

#endif
