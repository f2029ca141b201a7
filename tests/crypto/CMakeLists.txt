# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# The core's cryptography in user space.
add_library(sdr_crypto STATIC EXCLUDE_FROM_ALL openssl.cpp)
target_include_directories(sdr_crypto PUBLIC ${PROJECT_SOURCE_DIR}/tests ${PROJECT_SOURCE_DIR}/kernel
                                             ${PROJECT_SOURCE_DIR}/kernel/port/user)
target_link_libraries(sdr_crypto PUBLIC OpenSSL::Crypto)

# The simulator has a port of its own, which watches.
add_library(sdr_crypto_port OBJECT EXCLUDE_FROM_ALL port.cpp)
target_link_libraries(sdr_crypto_port PUBLIC sdr_crypto)
