# Short names for what CMake, CTest and pytest do.

PYTHON := build/venv/bin/python
# Under the sanitizers. Smaller tests reach the same code.
TOO_SLOW := Large.*:*x70000*:*thousands*:*ManyRandom*:*DenseNetwork*:*MostOfADigit*:*MoreScales
TOO_SLOW := $(TOO_SLOW):Register.*:*TenRuns*:*EveryMetricFindsAWarp*

.PHONY: build demo test test-suites test-sanitized test-races test-python itk-examples
.PHONY: python packages test-packages
.PHONY: test-itk-examples test-itk-5.4 test-pocl-5 fuzz lint bench bench-itk bench-registration docs surface clean
ifneq ($(MAKECMDGOALS),test-suites test-sanitized test-races test-python)
.NOTPARALLEL:
endif

build:
	cmake --preset default
	cmake --build --preset default

demo:
	scripts/install-packages build
	cmake --preset default
	cmake --build --preset default --target voxlane_cli
	build/bin/voxlane demo

python: build/venv/installed
	scripts/install-packages build
	cmake --preset default
	cmake --build --preset default --target voxlane_python

packages: build/venv/installed
	scripts/install-packages build packages
	$(MAKE) build
	rm -rf build/packages
	cpack --config build/CPackConfig.cmake -B build/packages
	$(PYTHON) -m pip wheel --no-deps --wheel-dir build/packages/unrepaired .
	PATH=$(CURDIR)/build/venv/bin:$$PATH auditwheel repair --wheel-dir build/packages build/packages/unrepaired/*.whl

test-packages: packages
	scripts/install-packages clean-root
	scripts/check-packages

test: build/venv/installed
	scripts/install-packages build test
	$(MAKE) build
	$(MAKE) --jobs=2 --output-sync test-suites test-sanitized test-races test-python

test-suites:
	ctest --test-dir build --verbose --parallel 2

test-sanitized:
	cmake --preset sanitize
	cmake --build --preset sanitize --target voxlane_tests
	VOXLANE_TEST_SEEDS=40 build/sanitize/bin/voxlane_tests --gtest_brief=1 --gtest_filter='-$(TOO_SLOW)'

test-races:
	cmake --preset races
	cmake --build --preset races --target voxlane_c_tests
	build/races/bin/voxlane_c_tests --gtest_brief=1 --gtest_filter='Threads.*cpu:Stopping.*cpu'

test-python:
	$(PYTHON) -m pytest

itk-examples: build/venv/installed
	scripts/install-packages build examples
	$(MAKE) build
	cmake -S tests/itk/debian_examples -B build/itk-examples -G Ninja -DCMAKE_BUILD_TYPE=Release
	cmake --build build/itk-examples

test-itk-examples: itk-examples
	$(PYTHON) -m pytest tests/python/test_plugin.py

test-itk-5.4:
	scripts/install-packages build test
	test -d build/conda-itk || \
	  micromamba create --yes --quiet --prefix $(CURDIR)/build/conda-itk --channel conda-forge libitk-devel=5.4
	cmake --preset itk-5.4 --log-level=ERROR
	cmake --build --preset itk-5.4
	ctest --test-dir build/itk-5.4 --output-on-failure --parallel 2 --tests-regex '^(cpu|io|itk)$$'

test-pocl-5: build
	test -d build/conda-pocl || \
	  micromamba create --yes --quiet --prefix $(CURDIR)/build/conda-pocl --channel conda-forge pocl-cpu=5.0
	OCL_ICD_VENDORS=$(CURDIR)/build/conda-pocl/etc/OpenCL/vendors PATH=$(CURDIR)/build/conda-pocl/bin:$$PATH \
	  build/bin/voxlane_tests --gtest_brief=1 --gtest_filter='*opencl*'

fuzz:
	scripts/install-packages build fuzz
	cmake -S fuzz --preset fuzz
	cmake --build build/fuzz
	ctest --test-dir build/fuzz --output-on-failure

lint: build/venv/installed
	scripts/install-packages build lint
	cmake --preset lint
	scripts/lint

bench: build/venv/installed
	scripts/install-packages build
	$(MAKE) build
	$(PYTHON) -m bench

bench-itk: itk-examples
	cmake --build --preset default --target voxlane_itk_timer
	$(PYTHON) -m bench.itk

bench-registration: build/venv/installed
	scripts/install-packages build peers
	$(MAKE) build
	$(PYTHON) -m bench.registration

docs: build
	sed -i '/^## Reference$$/q' docs/operations.md
	build/bin/voxlane ops --markdown >>docs/operations.md

surface: build build/venv/installed
	PYTHONPATH=build/python $(PYTHON) tests/python/surface.py

clean:
	rm -rf build voxlane-demo

build/venv/installed: requirements-dev.txt
	scripts/install-packages python
	PATH=/usr/bin:$$PATH python3 -m venv build/venv
	$(PYTHON) -m pip install --quiet --requirement $<
	touch $@
