# test_*.py run with `make test`. slow_*.py rebuild the project several times, or need other interposers.
.PHONY: test-build test-shipping
test-build: $(BUILD)/share/glsan.1 $(BUILD)/share/completion.bash

test-shipping: all $(BUILD)/examples/particles
	BUILD="$(BUILD)" PYTHONPATH=tests xvfb-run -a -s "-screen 0 1280x720x24 -noreset" \
	    python3 -m unittest discover -v -s tests/shipping -p 'slow_*.py' $(addprefix -k ,$(TESTS))
