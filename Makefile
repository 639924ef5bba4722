# make            builds build/lanesim and the stand-in CUDA and HIP libraries, and installs nothing
# make demo       replays a sample trace, and runs a CUDA program
# make test       runs the tests
# make test-frameworks   installs PyTorch, Triton, Numba and llama.cpp (4 GB), and runs their tests
# make bench      measures speed; ONLY=PART runs one part. docs/performance.md has the other settings
# make validate   scores the microbenchmarks against measurements; with PROGRAMS=DIR TABLE=FILE.csv,
#                 programs that are already built. docs/validation.md has the other settings
# make divergence reproduces the published findings on what divergence costs
# make lint       checks the format, runs clang-tidy, and compiles with warnings as errors
# make lint-python       runs ruff and mypy, from the frameworks' environment
# make sanitize   runs the tests under ASan and UBSan
# make races      runs the tests of threads under ThreadSanitizer
# make format, make docs, make samples   rewrite the files that are formatted or generated
# make fuzz       fuzzes each parser for SECONDS=600, or ONLY=PARSER
# make install, make uninstall   take PREFIX and DESTDIR
# make dist, make deb            pack the source, and a Debian package, in build/
#
# demo, test, bench, validate, sanitize, lint, fuzz and deb first install the Debian packages that they
# lack. The first five also find or install nvcc and nvdisasm.

BUILD ?= build
PREFIX ?= /usr/local
SHARED ?= ../shared
VERSION := $(shell sed -n 's/.*LANESIM_VERSION "\(.*\)"/\1/p' sim/base/version.h)

GCC := $(shell $(CC) -v 2>&1 | grep '^gcc version')
# gcc links across files without help; other compilers need a plug-in that may be missing.
CFLAGS ?= -O2 -g $(if $(GCC),-flto=auto)
# Loops over lanes must become straight vector code, and not calls of memcpy or memset.
LANE_LOOPS := $(if $(GCC),-fpeel-loops -fvect-cost-model=dynamic -fno-tree-loop-distribute-patterns)
WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wcast-qual -Wformat=2 -Wundef -Wvla -Wwrite-strings
# Fused multiply-adds would make results depend on the host.
LANGUAGE := -std=c11 -D_GNU_SOURCE -ffp-contract=off -I.
# The same objects go into the stand-in libraries. Hidden symbols keep that from costing any speed.
SHAREABLE := -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
# msgpack-c changed its library's name in version 6.
MSGPACK = $(shell echo 'int main(void) {}' | $(CC) $(LDFLAGS) -x c - -lmsgpack-c -o /dev/null 2>/dev/null \
	&& echo -lmsgpack-c || echo -lmsgpackc)
LIBRARIES = $(MSGPACK) -lconfig -lxxhash -larchive -lcsv -lzstd -llz4 -lelf -ljansson -liberty -ldl -lm -pthread
export CC CPPFLAGS

sources_in = $(sort $(shell find $(1) -name '*.c'))
objects_of = $(patsubst %.c,$(BUILD)/%.o,$(1))

CLI := $(call sources_in,sim/cli sim/lab sim/study)
API_VERSIONS := $(sort $(wildcard sim/api/*/versions/*.c))
API := $(filter-out $(API_VERSIONS),$(call sources_in,sim/api sim/blas sim/driver))
PUBLIC := sim/library/lanesim.c
PRELOAD := $(call sources_in,sim/preload)
LINKER := sim/linker/ld.c
CORE := $(filter-out $(CLI) $(PRELOAD) $(LINKER) $(API) $(API_VERSIONS) $(PUBLIC),$(call sources_in,isa sim))
SUPPORT := $(call sources_in,tests/support)
BENCH := $(call sources_in,tests/bench)
VALIDATE := $(filter-out %_test.c,$(call sources_in,tests/validate))
PTX_FORMS := $(filter-out %_test.c,$(call sources_in,tests/ptx))
FUZZ_ENTRY := tests/fuzz/entry.c
FUZZ := $(filter-out %_test.c,$(call sources_in,tests/fuzz))
EXAMPLES := $(wildcard docs/*.c)
FRAMEWORK_TESTS := $(call sources_in,tests/frameworks)
TESTS := $(filter-out $(FRAMEWORK_TESTS) $(BENCH) $(VALIDATE) $(PTX_FORMS) $(FUZZ_ENTRY),$(call sources_in,tests))
SAMPLES := $(sort $(wildcard traces/*.cu traces/*.hip))
PLUGINS := $(call sources_in,traces/plugins)
ALL_SOURCES := $(PLUGINS) $(CORE) $(CLI) $(PRELOAD) $(API) $(API_VERSIONS) $(PUBLIC) $(TESTS) $(BENCH) $(VALIDATE) \
	$(LINKER) $(PTX_FORMS) $(FUZZ_ENTRY) $(FRAMEWORK_TESTS)
FORMATTED := $(ALL_SOURCES) $(EXAMPLES) $(shell find isa sim tests traces docs -name '*.h' -o -name '*.cu' \
	-o -name '*.cuh' -o -name '*.hip' -o -name '*.cpp' -o -name '*.js')
PRESETS := $(sort $(wildcard configs/*.cfg))
PAGE_PARTS := sim/report/html/page.css sim/report/html/page.js
NATIVE_PRELUDE := isa/tally.h $(addprefix isa/micro/,frame.h chunk.h prelude.h)
CORE_OBJECTS := $(call objects_of,$(CORE)) $(BUILD)/embedded.o
LIB := $(BUILD)/lib/lanesim
SHARED_LIBRARY := $(BUILD)/lib/liblanesim.so.0
RUNTIME := $(LIB)/liblanesim-runtime.so
PRELOADED := $(addprefix $(LIB)/liblanesim-,audit.so clocks.so buffers.so)
STAND_INS := $(RUNTIME) $(PRELOADED) $(addprefix $(LIB)/,libcudart.so.12 libcudart.so.13 libcuda.so.1 \
	libcublas.so.12 libcublas.so.13 libcublasLt.so.12 libcublasLt.so.13 libamdhip64.so.5 libamdhip64.so.6 \
	libamdhip64.so.7)
BLAS_KERNELS := $(sort $(wildcard sim/blas/kernels/*))
PYTHON := $(patsubst sim/%,%,$(shell find sim/python -name '*.py'))

WITH_TOOLS := LANESIM_TOOLS="$${LANESIM_TOOLS:+$$LANESIM_TOOLS:}$(CURDIR)/.tools/bin" \
	LANESIM_CUDA12="$${LANESIM_CUDA12:-$(CURDIR)/.tools/cuda12/bin}"
LINK_LIBRARY = $(CC) $(SHAREABLE) $(CFLAGS) $(LDFLAGS) -shared -o $@ \
	-Wl,-soname,$(@F),-rpath,'$$ORIGIN',--no-as-needed $(filter-out %.map,$^) \
	$(foreach map,$(filter %.map,$^),-Xlinker --version-script=$(map))
SUBMAKE = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all demo divergence test test-frameworks lint-python run-tests bench validate lint tidy sanitize races format docs \
	samples lab-traces fuzz install uninstall dist deb clean
.DELETE_ON_ERROR:
.SECONDARY: $(call objects_of,$(API_VERSIONS))

all: $(BUILD)/lanesim $(STAND_INS) $(addprefix $(LIB)/,linker/ld $(PYTHON)) $(BUILD)/includes-checked \
	| $(BUILD)/share/lanesim/traces $(BUILD)/include/lanesim_plugin.h

$(BUILD)/includes-checked: $(BUILD)/lanesim $(RUNTIME) docs/architecture.md
	@.ci/includes && touch $@

# The labs and the plug-ins' header are then found as they are under a prefix.
$(BUILD)/share/lanesim/traces:
	@mkdir -p $(@D) && ln -sfnr traces $@
$(BUILD)/include/lanesim_plugin.h:
	@mkdir -p $(@D) && ln -sfnr sim/plugin/lanesim_plugin.h $@

$(BUILD)/lanesim: $(call objects_of,$(CLI)) $(CORE_OBJECTS)
$(BUILD)/run-tests: $(call objects_of,$(TESTS) $(PUBLIC)) $(CORE_OBJECTS)
$(BUILD)/run-framework-tests: $(call objects_of,$(FRAMEWORK_TESTS) $(SUPPORT) tests/exec/cuda.c) $(CORE_OBJECTS)
$(BUILD)/run-tests $(BUILD)/run-framework-tests: LIBRARIES += -lcunit
$(BUILD)/run-bench: $(call objects_of,$(BENCH) tests/support/process.c \
	$(addprefix tests/validate/,table.c sheet.c words.c)) $(CORE_OBJECTS)
$(BUILD)/run-validate: $(call objects_of,$(VALIDATE) tests/support/process.c) $(CORE_OBJECTS)
$(BUILD)/run-fuzzer: $(call objects_of,$(FUZZ) tests/support/process.c) $(CORE_OBJECTS)

$(addprefix $(BUILD)/,lanesim run-tests run-framework-tests run-bench run-validate run-fuzzer):
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# It links nothing that a machine with a GPU might lack.
$(BUILD)/ptx-forms: $(call objects_of,$(PTX_FORMS) sim/base/text.c sim/base/alloc.c)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lm

# One library has every call of every API.
# It is loaded into users' programs, and reads no captures. libarchive would bring the system's
# libstdc++ and ICU there, ahead of the program's own.
$(RUNTIME): $(call objects_of,$(API)) $(BUILD)/blas_sources.o $(CORE_OBJECTS) sim/api/exports.map
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK_LIBRARY) -Wl,-z,nodelete,--gc-sections $(filter-out -larchive -lcsv,$(LIBRARIES))

# These go into every process of a program, so they link only the C library, and no sanitizer.
$(LIB)/liblanesim-audit.so: $(addprefix sim/preload/,audit.c audit.h empty_library.c refused_calls.c) \
	$(wildcard sim/trace/static_runtime.* sim/base/elf_sections.*) sim/base/vendor_libraries.h \
	sim/channel/folder.h
$(LIB)/liblanesim-clocks.so: $(wildcard sim/preload/clock*) sim/preload/python_path.c sim/base/clock_library.h
$(LIB)/liblanesim-buffers.so: $(addprefix sim/preload/,file_buffers.c clock_lookup.c clocks.h) sim/base/address_map.h
$(PRELOADED): Makefile | $(BUILD)/packages-found
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(LANGUAGE) $(SHAREABLE) $(WARNINGS) $(CPPFLAGS) $(filter-out -fsanitize%,$(CFLAGS) $(LDFLAGS)) \
		-shared -o $@ -Wl,-soname,$(@F) $(filter %.c,$^) -pthread -ldl

# lanesim build has compilers run this in place of the linker, whichever that is.
OTHER_LINKERS := ld.bfd ld.gold ld.lld ld.mold
$(LIB)/linker/ld: $(call objects_of,$(LINKER) $(addprefix sim/base/,alloc.c error.c files.c host_clock.c text.c tools.c))
	@mkdir -p $(@D)
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -liberty -lm -pthread
	@for name in $(OTHER_LINKERS); do ln -sf ld $(@D)/$$name; done

$(SHARED_LIBRARY): $(call objects_of,$(PUBLIC)) $(CORE_OBJECTS) sim/library/exports.map
	@mkdir -p $(@D)
	@echo "link $@"
	@$(LINK_LIBRARY) -Wl,--as-needed $(LIBRARIES)

$(BUILD)/lanesim.pc: sim/library/lanesim.pc.in sim/base/version.h | $(BUILD)/packages-found
	@sed 's/@VERSION@/$(VERSION)/' $< > $@
$(BUILD)/lanesim.1: $(BUILD)/lanesim
	@$< help man > $@
$(BUILD)/lanesim.bash: $(BUILD)/lanesim
	@$< help completion > $@

# The libraries that programs name depend on it, and add the calls that differ between versions.
$(LIB)/libcudart.so.%: $(BUILD)/sim/api/cuda/versions/cudart%.o $(RUNTIME) sim/api/cuda/versions.map
	@$(LINK_LIBRARY)
$(LIB)/libamdhip64.so.%: $(BUILD)/sim/api/hip/versions/amdhip%.o $(RUNTIME) sim/api/hip/versions.map
	@$(LINK_LIBRARY)
$(LIB)/libcublas.so.%: $(BUILD)/sim/api/cublas/versions/cublas%.o $(RUNTIME) sim/api/cublas/versions.map
	@$(LINK_LIBRARY)
$(LIB)/libcublasLt.so.%: $(BUILD)/sim/api/cublas/versions/cublas%.o $(RUNTIME) sim/api/cublas/versions.map
	@$(LINK_LIBRARY)
$(LIB)/libcuda.so.1: $(RUNTIME)
	@$(LINK_LIBRARY)

$(LIB)/python/%.py: sim/python/%.py
	@install -D -m 644 $< $@

$(BUILD)/traces/plugins/%.o $(BUILD)/strict/traces/plugins/%.tidy: private LANGUAGE += -Isim/plugin
$(BUILD)/tests/%.o: WARNINGS := -Wall -Wextra -Wshadow
$(BUILD)/isa/sass/semantics/%.o $(BUILD)/isa/amdgpu/semantics/%.o $(BUILD)/isa/matrix/%.o \
	$(BUILD)/isa/elements.o $(BUILD)/isa/micro/accessors.o: LANGUAGE += $(LANE_LOOPS)
# Rounding to a whole number can be vectorised only where no trap is expected of it.
$(BUILD)/isa/matrix/%.o $(BUILD)/isa/sass/semantics/special_functions.o: \
	LANGUAGE += -fno-trapping-math -fno-math-errno $(if $(GCC),-funswitch-loops)

# The program picks among these when it runs.
ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine)),)
%/runner_avx2.o %/runner_avx2.tidy %/micro/accessors.o %/micro/accessors.tidy: private LANGUAGE += -mavx2 -mfma -mbmi -mbmi2
%/runner_avx512.o %/runner_avx512.tidy: private LANGUAGE += -mavx512dq -mfma -mbmi -mbmi2
endif

# Their hundreds of loops gain nothing from being compiled again at each link.
$(BUILD)/isa/amdgpu/semantics/%.o $(BUILD)/isa/sass/semantics/%.o $(BUILD)/isa/sass/shortcuts/%.o \
	$(BUILD)/isa/matrix/%.o $(BUILD)/isa/micro/%.o $(BUILD)/isa/sass/lowering/%.o \
	$(BUILD)/isa/amdgpu/lowering/%.o: override CFLAGS += -fno-lto

# Nor do the entry points, each of which is a few calls.
$(BUILD)/sim/api/entry_points.o $(call objects_of,$(API_VERSIONS)): override CFLAGS += -fno-lto

$(BUILD)/%.o: %.c Makefile | $(BUILD)/packages-found
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(LANGUAGE) $(SHAREABLE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/packages-found:
	@.ci/packages check build
	@mkdir -p $(@D) && touch $@

# The presets, the parts of a report and the prelude of native code are built in, so the program is one
# file that works wherever it is copied.
AS_NUMBERS = od -An -v -tu1 $$file | sed 's/[0-9][0-9]*/&,/g'
$(BUILD)/embedded.c: $(PRESETS) configs $(PAGE_PARTS) $(NATIVE_PRELUDE) | $(BUILD)/packages-found
	@{ echo '#include "sim/config/preset.h"'; \
	   echo 'const BuiltInPreset built_in_presets[] = {'; \
	   for file in $(PRESETS); do \
	       echo "{\"$$(basename $$file .cfg)\", (const unsigned char[]){"; $(AS_NUMBERS); echo '0}},'; \
	   done; \
	   echo '{0, 0}};'; \
	   for file in $(PAGE_PARTS); do \
	       echo "const unsigned char page_$${file##*.}[] = {"; $(AS_NUMBERS); echo '0};'; \
	   done; \
	   echo 'const unsigned char native_prelude[] = {'; \
	   file=-; grep -hv '^#include "\|^#pragma once' $(NATIVE_PRELUDE) | $(AS_NUMBERS); echo '0};'; } > $@

# So are the sources of the kernels for cuBLAS, which are compiled when a program first needs them.
$(BUILD)/blas_sources.c: $(BLAS_KERNELS) sim/blas/kernels | $(BUILD)/packages-found
	@{ echo '#include "sim/blas/sources.h"'; \
	   echo 'const KernelSource blas_sources[] = {'; \
	   for file in $(BLAS_KERNELS); do \
	       echo "{\"$$file\", (const unsigned char[]){"; $(AS_NUMBERS); echo '0}},'; \
	   done; \
	   echo '{0, 0}};'; } > $@

$(BUILD)/embedded.o: sim/config/preset.h
$(BUILD)/blas_sources.o: sim/blas/sources.h
$(BUILD)/embedded.o $(BUILD)/blas_sources.o: %.o: %.c
	@$(CC) $(LANGUAGE) $(SHAREABLE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

demo:
	@.ci/packages install build cuda
	@$(MAKE) $(SUBMAKE) all
	$(BUILD)/lanesim run traces/transpose.lst --gpu h100
	@.ci/cuda-tools $(BUILD)/lanesim exec --gpu h100 -- traces/reduction.cu

test:
	@.ci/packages install build cuda hip test
	@.ci/cuda-tools
	@.ci/cuda12
	@.ci/cutlass
	@$(MAKE) $(SUBMAKE) run-tests

FRAMEWORKS := $(CURDIR)/.tools/frameworks
test-frameworks:
	@.ci/packages install build cuda hip test
	@.ci/cuda-tools
	@.ci/frameworks
	@$(MAKE) $(SUBMAKE) $(BUILD)/run-framework-tests install DESTDIR= PREFIX='$(abspath $(BUILD))/installed'
	@$(WITH_TOOLS) FRAMEWORKS='$(FRAMEWORKS)' $(BUILD)/run-framework-tests $(BUILD)/installed/bin/lanesim \
		$(SHARED) $(ONLY)

# The type checker needs to see PyTorch.
lint-python:
	@.ci/frameworks
	'$(FRAMEWORKS)/bin/ruff' format --check sim tests traces
	'$(FRAMEWORKS)/bin/ruff' check sim tests traces
	'$(FRAMEWORKS)/bin/mypy' sim/python traces/*.py

divergence:
	@.ci/packages install build cuda test
	@.ci/cuda-tools
	@.ci/cuda12
	@SHOW_FINDINGS=1 $(MAKE) $(SUBMAKE) run-tests ONLY=tests/simt/findings

# ONLY=TEXT runs the tests whose suite or name contains TEXT.
run-tests: $(BUILD)/run-tests $(BUILD)/run-validate $(BUILD)/ptx-forms all $(SHARED_LIBRARY)
	@$(WITH_TOOLS) $(BUILD)/run-tests $(BUILD)/lanesim $(SHARED) $(ONLY)

# These would take minutes under the sanitizers, or measure the sanitizers' own memory, or link without them.
sanitize: export EXCEPT ?= published gfx942_captures pipelined_gemm attention cutlass unoptimised \
	the_same_memory an_installed_tree
sanitize:
	@.ci/packages install build cuda hip test
	@.ci/cuda-tools
	@.ci/cuda12
	@.ci/cutlass
	@$(MAKE) $(SUBMAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZERS)' LANE_LOOPS= run-tests

races:
	@.ci/packages install build cuda hip test
	@.ci/cuda-tools
	@$(MAKE) $(SUBMAKE) BUILD=$(BUILD)/races CFLAGS='-O1 -g -fsanitize=thread' LANE_LOOPS= \
		ONLY=threads_test run-tests

# What it finds is left in $(FUZZED), as crash-*, leak-*, oom-* or timeout-*.
# Clang before 20 reports adding 0 to a null pointer, which is harmless, so that check only logs.
FUZZED := $(BUILD)/fuzz
PARSERS = $(or $(ONLY),$(notdir $(wildcard tests/fuzz/inputs/*)))
SECONDS = 600
fuzz:
	@.ci/packages install build hip fuzz
	@$(MAKE) $(SUBMAKE) all
	@$(MAKE) $(SUBMAKE) BUILD=$(FUZZED) CC=clang LANE_LOOPS= LDFLAGS='$(LDFLAGS) -fsanitize=fuzzer' \
		CFLAGS='$(SANITIZERS) -fsanitize=fuzzer-no-link' MSGPACK=$(MSGPACK) $(FUZZED)/run-fuzzer
	@mkdir -p $(FUZZED)/corpus && $(WITH_TOOLS) tests/fuzz/seeds $(BUILD)/lanesim $(FUZZED)/corpus
	@$(MAKE) $(SUBMAKE) -k $(addprefix fuzz-,$(PARSERS))

# libconfig leaks a string at a syntax error. msgpack-c asks for whatever a header claims, and copes
# with a refusal.
QUIET_LIBRARIES := LSAN_OPTIONS=suppressions=tests/fuzz/leaks ASAN_OPTIONS=allocator_may_return_null=1
fuzz-%:
	PARSER=$* $(QUIET_LIBRARIES) \
		$(FUZZED)/run-fuzzer -max_total_time=$(SECONDS) -timeout=20 -max_len=32768 -malloc_limit_mb=1000000 \
		-artifact_prefix=$(FUZZED)/ $(FUZZED)/corpus/$* 2> $(FUZZED)/$*.log || { tail -40 $(FUZZED)/$*.log; exit 1; }

# The release is built from this checkout's own history, if that has it.
RELEASE := a24a5c2
$(BUILD)/release/build/lanesim:
	@mkdir -p $(BUILD)/release && git archive $(RELEASE) | tar -x -C $(BUILD)/release
	@$(MAKE) $(SUBMAKE) -C $(BUILD)/release BUILD=build all

bench: BUILT_RELEASE = $(if $(filter release,$(or $(ONLY),release)),$(shell \
	git cat-file -e $(RELEASE) 2>/dev/null && echo $(BUILD)/release/build/lanesim))
bench:
	@.ci/packages install build cuda hip bench
	@.ci/cuda-tools
	@$(MAKE) $(SUBMAKE) all $(BUILD)/run-bench $(BUILT_RELEASE)
	@$(WITH_TOOLS) $(BUILD)/run-bench $(BUILD)/lanesim $(SHARED) '$(ONLY)' '$(ACCELSIM)' \
		'$(BUILT_RELEASE)' '$(PROGRAMS)'

validate: OUT ?= $(BUILD)/validate
validate:
	@.ci/packages install build cuda
	@.ci/cuda-tools
	@$(if $(TABLE),,.ci/cuda12)
	@$(MAKE) $(SUBMAKE) all $(BUILD)/run-validate
	@$(WITH_TOOLS) $(BUILD)/run-validate $(BUILD)/lanesim $(foreach name,SHARED MEASURED OUT JOBS \
		LIMIT MODE ONLY SET VERBOSE PROGRAMS TABLE,'$(name)=$($(name))')

lint:
	@.ci/packages install build test lint
	clang-format --dry-run --Werror $(FORMATTED)
	@$(MAKE) $(SUBMAKE) BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror' \
		$(patsubst %.c,$(BUILD)/strict/%.o,$(ALL_SOURCES))
	@$(MAKE) $(SUBMAKE) -k tidy

tidy: $(patsubst %.c,$(BUILD)/strict/%.tidy,$(ALL_SOURCES))

# Following every function to the analyser's usual depth would take half of CI's time.
ANALYSER := -Xclang -analyzer-config -Xclang max-nodes=40000

$(BUILD)/strict/%.tidy: %.c $(BUILD)/strict/%.o .clang-tidy
	@echo "tidy $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) $(CPPFLAGS) $(ANALYSER) > $@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@

format:
	clang-format -i $(FORMATTED)

docs: $(BUILD)/lanesim
	$(BUILD)/lanesim help commands > docs/commands.md
	$(BUILD)/lanesim help keys > docs/keys.md
	$(BUILD)/lanesim help metrics > docs/metrics.md

samples: all
	@.ci/cuda-tools
	set -e; for source in $(SAMPLES); do \
		$(WITH_TOOLS) $(BUILD)/lanesim exec --gpu $$(sed -n 's|^// gpu: ||p' $$source) \
			--save-trace $${source%.*}.lst -- $$source; \
	done
	@$(MAKE) $(SUBMAKE) lab-traces

TRACE_LAB = $(WITH_TOOLS) $(BUILD)/lanesim exec --mode functional --save-trace
lab-traces: all
	set -e; for source in $(filter-out %/waves.cu,$(wildcard traces/labs/*.cu)); do \
		$(TRACE_LAB) $${source%.cu}.lst --gpu h100 -- $$source; \
	done
	set -e; for gpu in h100 mi300a; do \
		$(TRACE_LAB) traces/labs/waves-$$gpu.lst --gpu $$gpu -- traces/labs/waves.cu; \
	done

TO = $(DESTDIR)$(PREFIX)
INSTALLED_FILES := bin/lanesim include/lanesim.h include/lanesim_plugin.h lib/liblanesim.so lib/$(notdir $(SHARED_LIBRARY)) \
	lib/pkgconfig/lanesim.pc share/man/man1/lanesim.1 share/bash-completion/completions/lanesim
INSTALLED_FOLDERS := lib/lanesim share/lanesim share/doc/lanesim

install: all $(SHARED_LIBRARY) $(BUILD)/lanesim.1 $(BUILD)/lanesim.bash $(BUILD)/lanesim.pc
	install -D -m 755 $(STRIP_FLAG) $(BUILD)/lanesim '$(TO)/bin/lanesim'
	install -D -m 644 $(STRIP_FLAG) -t '$(TO)/lib/lanesim' $(STAND_INS)
	for file in $(PYTHON); do install -D -m 644 sim/$$file '$(TO)/lib/lanesim/'$$file; done
	install -D -m 755 $(STRIP_FLAG) -t '$(TO)/lib/lanesim/linker' $(LIB)/linker/ld
	for name in $(OTHER_LINKERS); do ln -sf ld '$(TO)/lib/lanesim/linker/'$$name; done
	install -D -m 644 $(STRIP_FLAG) -t '$(TO)/lib' $(SHARED_LIBRARY)
	ln -sf $(notdir $(SHARED_LIBRARY)) '$(TO)/lib/liblanesim.so'
	install -D -m 644 -t '$(TO)/include' sim/library/lanesim.h sim/plugin/lanesim_plugin.h
	install -D -m 644 -t '$(TO)/lib/pkgconfig' $(BUILD)/lanesim.pc
	install -D -m 644 -t '$(TO)/share/man/man1' $(BUILD)/lanesim.1
	install -D -m 644 $(BUILD)/lanesim.bash '$(TO)/share/bash-completion/completions/lanesim'
	find configs traces -type f -exec install -D -m 644 {} '$(TO)/share/lanesim/{}' ';'
	find README.md docs -type f -exec install -D -m 644 {} '$(TO)/share/doc/lanesim/{}' ';'

uninstall:
	rm -f $(foreach file,$(INSTALLED_FILES),'$(TO)/$(file)')
	rm -rf $(foreach folder,$(INSTALLED_FOLDERS),'$(TO)/$(folder)')

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/lanesim-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--transform 's|^|lanesim-$(VERSION)/|' Makefile README.md configs docs isa sim tests traces \
		.ci .clang-format .clang-tidy .gitignore .mypy.ini .ruff.toml

deb:
	@.ci/packages install build deb
	rm -rf $(BUILD)/deb
	@$(MAKE) $(SUBMAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr STRIP_FLAG=-s
	.ci/deb $(BUILD)/deb $(VERSION) $(BUILD)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.c,$(BUILD)/%.d,$(ALL_SOURCES))
