# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
add_executable(sdr_cni attachment.cpp main.cpp netns.cpp request.cpp)
target_link_libraries(sdr_cni PRIVATE sdr-rdma_lib nlohmann_json::nlohmann_json OpenSSL::Crypto)
# A runtime runs the file that has the name of the plugin's type.
set_target_properties(sdr_cni PROPERTIES OUTPUT_NAME sdr-rdma
                                         RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/cni)
install(TARGETS sdr_cni DESTINATION lib/cni)
