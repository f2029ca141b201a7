# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# One library has two names: programs link libsdr for the direct verbs, and libibverbs loads
# libsdr-rdmavABI.so as the provider. PKG_CONFIG_PATH picks another rdma-core to build for.
pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET GLOBAL libibverbs)
set(SDR_PROVIDER_DIR ${IBVERBS_LIBDIR}/libibverbs CACHE PATH "Where libibverbs finds providers")
set(SDR_DRIVER_FILE_DIR /etc/libibverbs.d CACHE PATH "Where libibverbs finds their names")

# libibverbs 1.14.44.0 is from rdma-core 44.
string(REGEX REPLACE "^[0-9]+\\.[0-9]+\\.([0-9]+).*" "\\1" release ${IBVERBS_VERSION})
if(release LESS 44 OR release GREATER 64)
  message(FATAL_ERROR "The provider knows the private interface of rdma-core 44 to 64, not of "
                      "${release}. scripts/check-provider-abi shows what differs.")
endif()
set(private_abi 34)
foreach(change 57 59 64)
  if(release GREATER_EQUAL change)
    set(private_abi ${change})
  endif()
endforeach()
set(provider libsdr-rdmav${private_abi}.so)

add_library(sdr SHARED cq.cpp device.cpp domain.cpp memory.cpp qp.cpp receive.cpp sdrdv.cpp
                       send.cpp wr.cpp)
set_target_properties(sdr PROPERTIES VERSION 1.0.0 SOVERSION 1
                                     LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libsdr.map)
target_include_directories(sdr PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/kernel/uapi)
target_compile_definitions(sdr PRIVATE SDR_RDMA_CORE=${release} SDR_PRIVATE_ABI="${private_abi}")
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
