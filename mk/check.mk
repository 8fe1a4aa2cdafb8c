# The tests and the linters. TESTS names files or folders, to run only those.

test:
	$(call set_up_and_build,test,all examples models)
	testsuite/run $(TESTS)

# The compiler's tests, which need no device, and a program for each part of the runtime.
QUICK_TESTS := $(addprefix testsuite/,ir unit keywords/statements.c programs/callables.cpp caches/sent_ahead.c runtime/handles.c streams/rules.cpp)

quick-test: all
	testsuite/run $(QUICK_TESTS)

LINTED := $(sort $(shell find accessors cache dataflow examples libofl mk plugin testsuite tools -regextype posix-extended \
    -regex '.*\.(c|cc|cpp|cu|cl|h|hpp)' 2>/dev/null) $(wildcard accessors/include/liboffload dataflow/include/systemc))

lint:
	$(call set_up_and_build,lint,--keep-going --output-sync lint-files)

lint-files: lint-layers $(LINTED:%=build/lint/%.passed)
	@echo 'lint: $(words $(LINTED)) files are clean'

lint-layers: all
	@mk/check-layers $(DATAFLOW_LAYERS) plugin/gcc $(CHECKED_LAYERS) $(COMPILER_LAYERS) libofl/abi

build/lint/%.passed: % $(filter %.h %.hpp,$(LINTED)) .clang-format .clang-tidy mk/lint | all
	@mk/lint $<
	@mkdir -p $(@D) && touch $@

.PHONY: test quick-test lint lint-files lint-layers
