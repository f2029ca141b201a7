# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# One library has two names: programs link libsdr for the direct verbs, and libibverbs loads
# libsdr-rdmav34.so as the provider.
pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET GLOBAL libibverbs)
set(SDR_PROVIDER_DIR ${IBVERBS_LIBDIR}/libibverbs CACHE PATH "Where libibverbs finds providers")
set(SDR_DRIVER_FILE_DIR /etc/libibverbs.d CACHE PATH "Where libibverbs finds their names")
set(provider libsdr-rdmav34.so)

add_library(sdr SHARED cq.cpp device.cpp domain.cpp memory.cpp qp.cpp receive.cpp sdrdv.cpp
                       send.cpp wr.cpp)
set_target_properties(sdr PROPERTIES VERSION 1.0.0 SOVERSION 1
                                     LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libsdr.map)
target_include_directories(sdr PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/kernel/uapi)
target_compile_options(sdr PRIVATE -fno-exceptions -fno-rtti -fno-semantic-interposition)
target_link_libraries(sdr PUBLIC PkgConfig::IBVERBS)
target_link_options(sdr PRIVATE LINKER:--as-needed,--no-undefined
                                LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libsdr.map)
add_custom_command(TARGET sdr POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_SONAME_FILE_NAME:sdr>
          $<TARGET_FILE_DIR:sdr>/${provider})

file(RELATIVE_PATH library ${SDR_PROVIDER_DIR} ${CMAKE_INSTALL_FULL_LIBDIR}/libsdr.so.1)
file(CREATE_LINK ${library} ${CMAKE_CURRENT_BINARY_DIR}/${provider} SYMBOLIC)
install(TARGETS sdr)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${provider} DESTINATION ${SDR_PROVIDER_DIR})
install(FILES sdr.driver DESTINATION ${SDR_DRIVER_FILE_DIR})
install(FILES infiniband/sdrdv.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/infiniband)
install(FILES sdrdv.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
