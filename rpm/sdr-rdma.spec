# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# For Fedora and RHEL. Debian's rpmbuild, which tests this file, has no macros for CMake or systemd.
%{!?_unitdir:%global _unitdir %{_prefix}/lib/systemd/system}
%{!?_modprobedir:%global _modprobedir %{_prefix}/lib/modprobe.d}

Name:           sdr-rdma
Version:        0.1.0
Release:        1%{?dist}
Summary:        Software RDMA for long, lossy networks: provider and tools
License:        GPL-2.0-only OR BSD-2-Clause
Source0:        %{name}-%{version}.tar.gz
ExcludeArch:    %{ix86} %{arm}

BuildRequires:  cmake >= 3.22
BuildRequires:  gcc-c++ >= 11
BuildRequires:  make
BuildRequires:  systemd-rpm-macros
BuildRequires:  cli11-devel
BuildRequires:  fmt-devel
BuildRequires:  json-devel
BuildRequires:  pkgconfig(inih)
BuildRequires:  pkgconfig(libcrypto)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libnl-genl-3.0)
BuildRequires:  pkgconfig(librdmacm)
Requires:       kmod
# OFED numbers its rdma-core by date, as in 2410mlnx54.
Requires:       ((libibverbs%{?_isa} >= 39 with libibverbs%{?_isa} < 66) or libibverbs%{?_isa} >= 2300)
Recommends:     %{name}-dkms = %{version}-%{release}

%global about %{expand:
sdr_rdma is an RDMA device for any Ethernet host. It repairs loss by erasure
coding, header-only retransmission and selective repeat, and so stays fast on
long, lossy, multipath networks.}

%description %{about}

This package has the libibverbs provider and its header, the tools, and a
Wireshark dissector.

%package dkms
Summary:        Software RDMA for long, lossy networks: kernel modules
BuildArch:      noarch
Requires:       dkms
Requires(preun): dkms
Requires(posttrans): dkms
Recommends:     %{name} = %{version}-%{release}

%description dkms %{about}

This package has the sources of the modules sdr_rdma and sch_dcp, which DKMS
builds for each kernel whose headers are installed.

%prep
%autosetup

%build
%set_build_flags
cmake -S . -B build -DSDR_TESTS=OFF -DCMAKE_BUILD_TYPE=None \
      -DCMAKE_INSTALL_PREFIX=%{_prefix} -DCMAKE_INSTALL_LIBDIR=%{_lib} \
      -DSDR_PROVIDER_DIR=%{_libdir}/libibverbs -DSDR_SYSTEMD_DIR=%{_unitdir} \
      -DSDR_MODPROBE_DIR=%{_modprobedir}
cmake --build build %{?_smp_mflags}

%install
export DESTDIR=%{buildroot}
cmake --install build
# The main package is whatever that installed. Manual pages get a suffix later.
find %{buildroot} ! -type d -printf '/%%P\n' |
	sed 's|^%{_sysconfdir}/|%%config(noreplace) &|; s|^%{_mandir}/.*|&*|' >files
cmake --install build --component dkms

%post
%{?systemd_post:%systemd_post %{name}.service}

# An upgrade leaves the devices to running jobs. Without the provider nothing could open them.
%preun
%{?systemd_preun:%systemd_preun %{name}.service}
[ "$1" != 0 ] || %{_bindir}/sdr-rdma down >/dev/null || :

# In an upgrade this follows the old package's removal from DKMS, even if both have one version.
%posttrans dkms
dkms add %{name}/%{version} || :
for headers in /lib/modules/*/build/Makefile; do
	[ ! -e "$headers" ] || dkms install %{name}/%{version} -k "$(echo "$headers" | cut -d / -f 4)" || :
done

%preun dkms
dkms remove %{name}/%{version} --all || :

%files -f files
%license COPYING LICENSES/*
%doc CHANGELOG.md Documentation/*
%dir %{_datadir}/%{name}

%files dkms
%license COPYING LICENSES/*
%{_usrsrc}/%{name}-%{version}

%changelog
* Fri Dec 25 2026 sdr_rdma maintainers - 0.1.0-1
- First release.
