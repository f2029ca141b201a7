# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Hand-made packets for tests/guest/net_packets.sh.
find_package(CLI11 REQUIRED)
pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET libisal)

add_executable(sdr_packets packets.cpp)
target_link_libraries(sdr_packets PRIVATE sdr_core sdr_crypto_port CLI11::CLI11 PkgConfig::ISAL)
