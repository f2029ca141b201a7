# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# kmod and systemd look in these places whatever the prefix is.
set(SDR_MODPROBE_DIR /lib/modprobe.d CACHE PATH "Where modprobe finds its rules")
set(SDR_SYSTEMD_DIR /lib/systemd/system CACHE PATH "Where systemd finds units")

configure_file(modprobe.conf.in modprobe.conf @ONLY)
configure_file(sdr-rdma.service.in sdr-rdma.service @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/modprobe.conf DESTINATION ${SDR_MODPROBE_DIR}
        RENAME sdr-rdma.conf)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sdr-rdma.service DESTINATION ${SDR_SYSTEMD_DIR})

cmake_path(REPLACE_FILENAME SDR_MODPROBE_DIR udev/rules.d OUTPUT_VARIABLE udev_dir)
install(FILES 60-rdma-persistent-naming-sdr.rules 61-sdr-rdma.rules DESTINATION ${udev_dir})

# An operator's own file is never replaced.
install(CODE "
  if(NOT EXISTS \"\$ENV{DESTDIR}/etc/sdr-rdma.conf\")
    file(INSTALL \"${CMAKE_CURRENT_SOURCE_DIR}/sdr-rdma.conf\" DESTINATION /etc)
  endif()")

foreach(tool sdr-rdma rdma_stat rdma_perf)
  install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME ${tool})
endforeach()
