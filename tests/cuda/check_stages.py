"""The runner of `make gpu-check`, on stages that fail in each way."""

import sys
import time

import stages
from stages import Stage


def test_every_stage_runs_and_is_recorded_whatever_the_others_do(tmp_path):
    hang = "trap '' INT; echo begun; sleep 600"
    planned = [
        Stage("fails", 1, ["sh", "-c", "echo why; exit 3"]),
        Stage("missing", 1, [str(tmp_path / "absent")]),
        Stage("hangs", 0.2, ["sh", "-c", hang]),
        Stage("reads", 1, ["grep", "-c", "", str(tmp_path / "summary.txt")]),
    ]
    assert not stages.run_all(planned, time.monotonic() + 20, tmp_path)
    fails, missing, hangs, reads = (tmp_path / "summary.txt").read_text().splitlines()
    assert "FAILED" in fails and fails.endswith("why") and "FAILED" in missing
    assert "OUT OF TIME" in hangs and hangs.endswith("begun")
    assert "passed" in reads and reads.endswith(" 3")


def test_a_sample_says_how_many_tests_it_did_not_reach(tmp_path):
    (tmp_path / "test_two.py").write_text("def test_one(): pass\ndef test_two(): pass\n")
    command = [sys.executable, str(stages.HERE / "shards.py"), "1", str(tmp_path / "test_two.py")]
    assert stages.run(Stage("all", 1, [*command, stages.UNTIL]), 600, tmp_path)
    assert not stages.run(Stage("none", 1, [*command, "--until=1"]), 600, tmp_path)
    everything, nothing = (tmp_path / "summary.txt").read_text().splitlines()
    assert everything.endswith("2 passed") and nothing.endswith("2 not reached")
