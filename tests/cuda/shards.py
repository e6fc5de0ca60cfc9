"""shards.py COUNT ARGUMENT...: runs pytest in COUNT processes, each with its share of the tests.

A GPU machine may lack pytest-xdist. With `--every N`, only every Nth test is run. With `--until TIME`, in
seconds of the epoch, the tests are shuffled and none starts after that time, so a fair sample runs.
"""

import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

NO_TESTS = 5
SECONDS_TO_REPORT = 2


def pytest_addoption(parser):
    parser.addoption(
        "--shard", type=int, nargs=2, default=(0, 1), help="this process's number, and their count"
    )
    parser.addoption("--every", type=int, default=1)
    parser.addoption("--until", type=float)


def pytest_collection_finish(session):
    """This comes after `-k` has chosen."""
    number, count = session.config.getoption("--shard")
    items = session.items[:: session.config.getoption("--every")]
    if session.config.getoption("--until"):
        random.Random(0).shuffle(items)
    session.items[:] = items[number::count]
    session.testscollected = len(session.items)


def pytest_runtest_protocol(item):
    until = item.config.getoption("--until")
    if not until or time.time() < until:
        return None
    item.config.pluginmanager.get_plugin("terminalreporter").stats.setdefault("unreached", []).append(item)
    return True


def pytest_terminal_summary(terminalreporter):
    stats = terminalreporter.stats
    if unreached := stats.pop("unreached", None):
        terminalreporter.write_line(f"tally: {len(unreached)} not reached")
    for outcome in ("passed", "failed", "error", "skipped"):
        if outcome in stats:
            terminalreporter.write_line(f"tally: {len(stats[outcome])} {outcome}")


def main(count, arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    # The stand-in says why it aborts on the descriptor that pytest would otherwise capture.
    reports = ["-q", "--capture=sys", "--tb=short", "-rfEs"]
    command = [sys.executable, "-m", "pytest", "-p", "shards", "-p", "no:cacheprovider", *reports]
    failed, children, tally = False, [], Counter()
    # An interrupt reaches the children too. They report what they have, unless they hang.
    signal.signal(signal.SIGINT, lambda *_: signal.alarm(SECONDS_TO_REPORT))
    signal.signal(signal.SIGALRM, lambda *_: [child.kill() for child in children])
    with tempfile.TemporaryDirectory() as folder:
        logs = [Path(folder, f"{number}.log") for number in range(count)]
        for number, log in enumerate(logs):
            with log.open("w") as file:
                own = [*arguments, f"--basetemp={folder}/{number}", "--shard", str(number), str(count)]
                children.append(subprocess.Popen(command + own, env=environment, stdout=file, stderr=file))
        for child, log in zip(children, logs, strict=True):
            status, text = child.wait(), log.read_text(errors="replace")
            for tests, outcome in re.findall(r"^tally: (\d+) (.*)", text, re.MULTILINE):
                tally[outcome] += int(tests)
            if status not in (0, NO_TESTS):
                print(text, flush=True)
                failed = True
                tally["processes that ended early"] += status != 1
            else:
                print(*re.findall(r"^SKIPPED .*\n", text, re.MULTILINE), sep="", end="")
    print(", ".join(f"{tests} {outcome}" for outcome, tests in (+tally).items()) or "no tests ran")
    return failed or not tally["passed"]


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
