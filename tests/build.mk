# Each folder under tests/ adds what it needs built to test-build. `make test TESTS="fence ring"` runs
# only the tests whose names contain one of those words.
.PHONY: test test-build
test-build: all

test: test-build
	BUILD="$(BUILD)" python3 tests/run.py $(TESTS)
