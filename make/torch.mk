# The checks of torch_npu; docs/pytorch.md describes them. They install nothing.
.PHONY: test-torch

TORCH_PYTHON ?= python3
on_npu = "$(FOOTHILL_ROOT)/bin/foothill" run "$(TORCH_PYTHON)"
torch_checks = $(on_npu) -m pytest -q -p no:cacheprovider --confcutdir=tests/npu tests/npu/check_*.py

test-torch: library
	$(torch_checks) $(ARGS)
	TASK_QUEUE_ENABLE=0 $(torch_checks) $(ARGS)
