# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# One library has several names: programs link libsdr for the direct verbs, and libibverbs loads
# libsdr-rdmavABI.so as the provider. Whichever rdma-core it is built with, it serves all that
# library.h knows.
pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET GLOBAL libibverbs)
set(SDR_PROVIDER_DIR ${IBVERBS_LIBDIR}/libibverbs CACHE PATH "Where libibverbs finds providers")
set(SDR_DRIVER_FILE_DIR /etc/libibverbs.d CACHE PATH "Where libibverbs finds their names")
set(private_abis 34 57 59 64 65)

# libibverbs 1.14.44.0 is from rdma-core 44.
string(REGEX REPLACE "^[0-9]+\\.[0-9]+\\.([0-9]+).*" "\\1" release ${IBVERBS_VERSION})
if(release LESS 39 OR release GREATER 65)
  message(FATAL_ERROR "The provider knows the private interface of rdma-core 39 to 65, not of "
                      "${release}. scripts/check-provider-abi shows what differs.")
endif()

# The provider and sdr-rdma both identify the libibverbs that they run on.
add_library(sdr_library STATIC library.cpp)
set_target_properties(sdr_library PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(sdr_library PUBLIC ${IBVERBS_INCLUDE_DIRS} INTERFACE ..)
target_compile_definitions(sdr_library INTERFACE SDR_PROVIDER_DIR="${SDR_PROVIDER_DIR}")
target_compile_options(sdr_library PRIVATE -fno-exceptions -fno-rtti)
target_link_libraries(sdr_library PRIVATE ${CMAKE_DL_LIBS})

# The real libibverbs would bind each private symbol to the version of one private ABI. An empty
# library of the same name gives the dependency alone.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(sdr_empty_ibverbs SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
set_target_properties(sdr_empty_ibverbs PROPERTIES OUTPUT_NAME ibverbs SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_library(sdr SHARED cq.cpp device.cpp domain.cpp memory.cpp qp.cpp receive.cpp sdrdv.cpp
                       send.cpp wr.cpp)
set_target_properties(sdr PROPERTIES VERSION 1.0.0 SOVERSION 1
                                     LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libsdr.map)
target_include_directories(sdr PUBLIC . PRIVATE ${PROJECT_SOURCE_DIR}/kernel/uapi)
target_compile_options(sdr PRIVATE -fno-exceptions -fno-rtti -fno-semantic-interposition)
target_link_libraries(sdr PRIVATE sdr_library INTERFACE PkgConfig::IBVERBS)
# As a link library, its folder would get into the run path.
target_link_options(sdr PRIVATE LINKER:--no-as-needed,$<TARGET_FILE:sdr_empty_ibverbs>,--as-needed
                                LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libsdr.map)
add_dependencies(sdr sdr_empty_ibverbs)

file(RELATIVE_PATH library ${SDR_PROVIDER_DIR} ${CMAKE_INSTALL_FULL_LIBDIR}/libsdr.so.1)
foreach(abi ${private_abis})
  set(provider libsdr-rdmav${abi}.so)
  add_custom_command(TARGET sdr POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_SONAME_FILE_NAME:sdr>
            $<TARGET_FILE_DIR:sdr>/${provider})
  file(CREATE_LINK ${library} ${CMAKE_CURRENT_BINARY_DIR}/${provider} SYMBOLIC)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${provider} DESTINATION ${SDR_PROVIDER_DIR})
endforeach()
install(TARGETS sdr)
install(FILES sdr.driver DESTINATION ${SDR_DRIVER_FILE_DIR})
install(FILES infiniband/sdrdv.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/infiniband)
install(FILES sdrdv.3 DESTINATION ${CMAKE_INSTALL_MANDIR}/man3)
