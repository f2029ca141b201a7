# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Drives Kbuild for the modules, CMake for user space, and the scripts for guests: see "make help".

KVER ?= $(shell uname -r)
BUILD ?= build
PREFIX ?= /usr
JOBS ?= $(shell nproc)
PART ?= all
override BUILD := $(abspath $(BUILD))
export BUILD JOBS
ifneq ($(filter $(BUILD:/=)/%,$(CURDIR)/),)
$(error BUILD must not contain the sources, since "make clean" removes it)
endif

GUEST_KERNELS := 6.12 debug 6.1
MODULE_DIR = $(DESTDIR)/lib/modules/$(KVER)/updates
configure = scripts/check-programs && \
	cmake -S . -B $1 --log-level=WARNING -DCMAKE_INSTALL_PREFIX=$(PREFIX) $(CMAKE_FLAGS)
configure_product = $(call configure,$(BUILD)/product) -DSDR_TESTS=OFF

MAKEFLAGS += --no-print-directory
# Each step is parallel within itself, and a step's set-up must come before it.
.NOTPARALLEL:
.PHONY: all requirements modules product user optimised install deb rpm check lint test test-full demo bench figures clean help configure

all: requirements modules product ## Build the modules for kernel KVER, the provider and the tools

# Both halves say what they lack before either is built.
requirements:
	@scripts/build-modules --check $(KVER); status=$$?; $(configure_product) && exit $$status

modules: ## Build the modules alone
	@scripts/build-modules $(KVER)

product: ## Build the provider and the tools alone
	@$(configure_product)
	@MAKEFLAGS= cmake --build $(BUILD)/product -j $(JOBS)

configure:
	@$(call configure,$(BUILD)) $(if $(wildcard $(BUILD)/CMakeCache.txt),,-G Ninja)

user: configure ## Build them with the test programs, as guests need them
	@cmake --build $(BUILD) -j $(JOBS)

optimised: configure ## Build the benchmarks that need no guest, and the long campaign
	@cmake --build $(BUILD) -j $(JOBS) --target optimised

install: all ## Install the modules, the provider and the tools, under DESTDIR if it is set
	install -D -m 644 -t $(MODULE_DIR) \
		$$(find $(BUILD)/kmod/$(KVER) -name '*.ko' -not -path '$(BUILD)/kmod/$(KVER)/tests/*')
	DESTDIR=$(DESTDIR) cmake --install $(BUILD)/product
	$(if $(DESTDIR),,/sbin/depmod $(KVER))

deb: packages-build packages-deb ## Set up, then build the packages for this release of Debian in BUILD/deb
	@scripts/build-debs

rpm: ## Build the RPM packages in BUILD/rpm
	@scripts/build-rpms

check: packages-build packages-check user ## Set up, then run the tests that need no guest
	@ctest --test-dir $(BUILD) -j $(JOBS) -LE . --no-tests=error --output-on-failure

lint: lint-setup ## Run the linters
	@scripts/lint

test: test-setup ## Set up, then run each kind of test briefly
	@scripts/run-tests

# Without micromamba only the part "conda" fails.
test-full: packages-full packages-arm64 packages-deb test-setup optimised ## Run the long tests: every part, or those in PART
	@$(if $(filter all packages,$(PART)),scripts/build-debs && scripts/build-rpms)
	@$(if $(filter all apps,$(PART)),scripts/debian13 true)
	@$(if $(filter all suites,$(PART)),scripts/build-suites)
	-@$(if $(filter all conda,$(PART)),scripts/conda-environments)
	@scripts/run-tests $(PART)

demo: packages-build packages-check packages-guest configure guest-modules-6.12 ## Set up, then compare sdr_rdma, rxe and TCP on a long, lossy path
	@cmake --build $(BUILD) -j $(JOBS) --target sdr sdr_flows sdr_idle sdr_report
	@scripts/run-benchmarks demo

bench: guest-setup packages-bench optimised ## Set up, then run every benchmark but the demo, or those in BENCH
	@scripts/run-benchmarks $(BENCH)

figures: packages-bench user ## Write the results of the benchmarks that have run into the manual's tables and plots
	@$(BUILD)/bin/sdr_report $(BUILD)/bench/*.json --pages README.md Documentation/*.md
	@scripts/plot.py Documentation/plots $(BUILD)/bench/*.json

clean: ## Remove BUILD; the cache of guest kernels stays
	rm -rf $(BUILD)

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-10s %s\n", $$1, $$2}' Makefile
	@echo 'Variables: KVER=$(KVER) BUILD=$(BUILD) PREFIX=$(PREFIX) JOBS=$(JOBS) PART=$(PART) DESTDIR KDIR OFA_DIR CMAKE_FLAGS'

.PHONY: lint-setup guest-setup test-setup
lint-setup: packages-build packages-check packages-lint configure
guest-setup: packages-build packages-check packages-guest user guest-modules-6.12
test-setup: packages-test guest-setup $(GUEST_KERNELS:%=guest-modules-%)

packages-%:
	@scripts/install-packages $*

guest-modules-%:
	@scripts/build-modules $* -s
