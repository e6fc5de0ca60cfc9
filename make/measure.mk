.PHONY: bench bench-python accuracy docs

bench:
	python=$$(tools/prepare build test measure) && \
	$(call compile,$(BUILD),bench,-DPython_EXECUTABLE="$$python") && \
	"$$python" bench/run.py $(ARGS)

bench-python:
	python=$$(tools/prepare build test) && \
	$(call compile,$(BUILD),foothill_package,-DPython_EXECUTABLE="$$python") && \
	PYTHONPATH="tools:$(BUILD)/python" "$$python" bench/python_calls.py

accuracy:
	@tools/prepare build test >/dev/null
	$(call compile,$(BUILD),accuracy)
	"$(BUILD)/tools/accuracy/accuracy" --page docs/accuracy.md $(ARGS)
	python3 tools/worst_errors.py

docs: library
	python3 tools/worst_errors.py
	python3 tools/operators_page.py >"$(BUILD)/operators.md"
	mv "$(BUILD)/operators.md" docs/operators.md
