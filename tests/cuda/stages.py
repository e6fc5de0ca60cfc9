"""The stages of `make gpu-check`, most telling first. All run, whatever fails, and the whole ends on time.

Each stage may use its share of the time that is left, so what one does not need goes to the later ones. Its
output goes to a file in the results folder as it comes, and its verdict to summary.txt there as it ends.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
FIRST = "^(cos|tan|atanh|acosh|equal) "
SECONDS_TO_STOP = 4
UNTIL = "--until={until}"  # a stage that samples starts no test in the last part of its time
SAMPLED_PART = 0.7


@dataclass
class Stage:
    name: str
    share: float
    command: list[str]
    settings: dict[str, str] = field(default_factory=dict)


def plan(options):
    """The build, and the stages that need it."""
    build, jobs = options.build, str(options.jobs)
    make = ["cmake", "--build", str(build), "-j", jobs, "--target"]
    shards = [sys.executable, str(HERE / "shards.py")]
    bench = [sys.executable, "bench/gpu.py", *(["--rehearse", "--side", "64"] if options.rehearse else [])]

    def checks(*names, processes=jobs):
        return [*shards, processes, f"--confcutdir={HERE}", *(f"{HERE}/check_{name}.py" for name in names)]

    def sanitized(tool, chosen):
        """The stand-in is its own sanitizer."""
        sanitizer = f"compute-sanitizer --error-exitcode 1 --report-api-errors no --tool {tool}"
        command = [*checks("kernels", processes=str(min(options.jobs, 4))), UNTIL, "-k", chosen]
        return command if options.rehearse else [*sanitizer.split(), "--target-processes", "all", *command]

    own_kernels = "not (products or factorisations or transforms or convolutions or attention or widen)"
    sharing = "transposes or dense_sums or normalizations or indexing or shared_table"
    programs = ["sh", "-c", '"$@" cuda_internals && exec "$0"', f"{build}/tests/cuda/cuda_internals", *make]
    targets = ["foothill_toolkit", "digest", "bench", *(["standin"] if options.rehearse else [])]
    return Stage("build", 1, [*make, *targets]), [
        Stage("first-bits", 3, [*checks("kernels", processes="1"), "-k", "cos_tan_atanh_acosh_and_equal"]),
        Stage("first-bandwidth", 3, [*bench, "--only", FIRST]),
        Stage("kernels-and-runtime", 4, checks("kernels", "runtime")),
        Stage("benchmark", 3, [*bench, "--but", FIRST]),
        Stage("programs", 2, programs),
        Stage("bits", 5, [*checks("digest"), UNTIL]),
        Stage("memcheck", 2, sanitized("memcheck", own_kernels)),
        Stage("racecheck", 2, sanitized("racecheck", sharing)),
        Stage("64-bit-indices", 2, [*checks("kernels"), UNTIL], {"FOOTHILL_CUDA_WIDE": "1"}),
        Stage("operators", 3, [*shards, jobs, *options.suite, UNTIL]),
    ]


def verdict_of(stage, seconds, log):
    if seconds <= SECONDS_TO_STOP:
        return "NO TIME"
    seconds -= SECONDS_TO_STOP
    until = UNTIL.format(until=time.time() + SAMPLED_PART * seconds)
    try:
        child = subprocess.Popen(
            [until if word == UNTIL else word for word in stage.command],
            cwd=HERE.parent.parent,
            env=os.environ | stage.settings | {"PYTHONUNBUFFERED": "1"},
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    except OSError as error:
        print(error, file=log)
        return "FAILED"
    try:
        return "FAILED" if child.wait(seconds) else "passed"
    except subprocess.TimeoutExpired:
        os.killpg(child.pid, signal.SIGINT)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(SECONDS_TO_STOP - 1)
        return "OUT OF TIME"
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)


def run(stage, seconds, results):
    """Returns whether it passed."""
    start, path = time.monotonic(), results / f"{stage.name}.log"
    with path.open("w") as log:
        verdict = verdict_of(stage, seconds, log)
    lines = path.read_text(errors="replace").strip().splitlines() or [""]
    line = f"{stage.name:20} {verdict:11} {time.monotonic() - start:4.0f} s  {lines[-1][:100]}"
    with (results / "summary.txt").open("a") as summary:
        print(line, file=summary)
    print(line, *(lines[-15:-1] if verdict != "passed" else []), sep="\n    ", flush=True)
    return verdict == "passed"


def run_all(stages, end, results):
    passed = True
    for number, stage in enumerate(stages):
        part = stage.share / sum(later.share for later in stages[number:])
        # Few stages use all that they may, so each may take more than its part.
        passed &= run(stage, (end - time.monotonic()) * min(1.5 * part, max(part, 0.7)), results)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder that CMake has configured")
    parser.add_argument("results", type=Path)
    parser.add_argument("--suite", nargs="+", required=True, help="the files of the operators' tests")
    parser.add_argument("--seconds", type=float, required=True, help="for everything, the build included")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--rehearse", action="store_true", help="the environment leads to the stand-in")
    parser.add_argument("--stages", nargs="+", metavar="NAME", help="only these")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the stage under way ends too
    end = time.monotonic() + options.seconds
    build, stages = plan(options)
    if unknown := set(options.stages or []) - {stage.name for stage in stages}:
        parser.error(f"there is no stage {unknown.pop()}; the stages are {', '.join(s.name for s in stages)}")
    stages = [stage for stage in stages if not options.stages or stage.name in options.stages]
    options.results.mkdir(parents=True, exist_ok=True)
    (options.results / "summary.txt").write_text("")
    passed = run(build, options.seconds, options.results) and run_all(stages, end, options.results)
    print(f"The results are in {options.results}")
    return not passed


if __name__ == "__main__":
    sys.exit(main())
