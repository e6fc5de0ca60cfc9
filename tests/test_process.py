"""What is decided once for a process: instruction set, threads, stacks, floating-point mode, fork."""

import functools
import os
import subprocess
import sys

import pytest

import binding

DIGEST = binding.ROOT.parent / "tests" / "digest" / "digest"
TOOLS = os.path.dirname(binding.__file__)
COUNTS = ("FOOTHILL_THREADS", "OMP_NUM_THREADS")

pytestmark = pytest.mark.skipif(
    os.environ.get("FOOTHILL_DEVICE", "cpu") != "cpu" or os.environ.get("FOOTHILL_CHECK") == "1",
    reason="these are about the CPU device with host pointers",
)


def python(code, **settings):
    inherited = {name: value for name, value in os.environ.items() if name not in COUNTS}
    environment = inherited | {"PYTHONPATH": TOOLS} | settings
    command = [sys.executable, "-c", f"from binding import *\n{code}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


@functools.cache
def digest(*arguments, **settings):
    lines = subprocess.check_output([DIGEST, *arguments], env=os.environ | settings, text=True).splitlines()
    assert any(line.startswith("aclnnCos ") for line in lines)
    return lines


def assert_same_bits(lines, reference):
    assert sorted(set(lines) - set(reference)) == []
    assert len(lines) == len(reference)


def available(isa):
    """Only a refusal that names the setting says that it is missing. A crash fails the test."""
    probe = python("print(lib.foothillGetInstructionSet() or lib.aclGetRecentErrMsg())", FOOTHILL_ISA=isa)
    assert probe.returncode == 0, probe.stderr
    assert isa in probe.stdout
    return "FOOTHILL_ISA" not in probe.stdout


@pytest.mark.parametrize("isa", ["portable", "lanes16", "avx2", "avx512", "neon"])
def test_every_instruction_set_gives_the_same_bits(isa):
    if not available(isa):
        pytest.skip("this build or this machine lacks it")
    assert_same_bits(digest(FOOTHILL_ISA=isa), digest())


LONG_ROWS = """
import hashlib, numpy as np
digest, random = hashlib.sha256(), np.random.default_rng(0)
for shape in (37, 21), (300, 300), (9, 2100), (3, 4200), (1, 70001), (9000, 3):
    for dtype in np.float32, np.float64:
        name, x = f"f{dtype().nbytes * 8}", random.normal(size=shape).astype(dtype)
        for dim in 0, 1:
            kept = shape[1 - dim : 2 - dim]
            for operator, options, result in [
                ("ReduceSum", [[dim], False, name], kept),
                ("Var", [[dim], False, False], kept),
                ("LogSumExp", [[dim], False], kept),
                ("Cumsum", [dim, name], shape),
                ("Softmax", [dim], shape),
            ]:
                y = np.empty(result, dtype)
                source, target = (Tensor(a.shape, name, a.ctypes.data) for a in (x, y))
                operators()[operator].run([source, *options, target])
                digest.update(y)
print(digest.hexdigest())
"""


def test_long_reductions_give_the_same_bits():
    """The digest's rows are too short for most of the ways in which folds and scans walk theirs."""
    reference = python(LONG_ROWS, FOOTHILL_THREADS="1")
    assert reference.returncode == 0, reference.stderr
    for isa in "portable", "avx2", "avx512", "neon":
        if available(isa):
            other = python(LONG_ROWS, FOOTHILL_ISA=isa, FOOTHILL_THREADS="3")
            assert other.stdout == reference.stdout, isa


def test_every_thread_count_gives_the_same_bits():
    large = ("--rows", "1500", "--dtype", str(binding.DTYPES["f32"]))
    reference = digest(*large, FOOTHILL_THREADS="1")
    assert_same_bits(digest(*large, FOOTHILL_THREADS="16"), reference)
    assert_same_bits(digest(*large, "--careless", FOOTHILL_THREADS="2"), reference)


def test_the_callers_floating_point_mode_is_ignored_and_kept():
    assert_same_bits(digest("--careless"), digest())


def test_correct_calls_get_no_finding():
    """A sample of `make test-checked`."""
    suite = os.path.join(os.path.dirname(__file__), "test_operators.py")
    command = [sys.executable, "-m", "pytest", "-qx", suite, "-k", "test_results and f32 and not Inplace"]
    result = subprocess.run(command, env=os.environ | {"FOOTHILL_CHECK": "1"}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


THREADED = """
import array
def cos_of_zeros_is_one():
    data = array.array("f", bytes(4 << 20))
    operators()["InplaceCos"].run([Tensor([len(data)], "f32", data.buffer_info()[0])])
    return data.count(1) == len(data)
start()
assert cos_of_zeros_is_one()
"""


def test_a_forked_child_runs_threaded_operators():
    code = """
import signal
child = os.fork()
signal.alarm(100)
assert cos_of_zeros_is_one()
assert child == 0 or os.waitpid(child, 0)[1] == 0
"""
    result = python(THREADED + code, FOOTHILL_THREADS="3")
    assert result.returncode == 0, result.stderr


THREADS = """
import contextlib, resource, time
def threads():
    return set(os.listdir("/proc/self/task"))
def asleep(thread):
    return open(f"/proc/self/task/{thread}/stat").read().rpartition(")")[2].split()[0] == "S"
@contextlib.contextmanager
def address_space_to_spare(size):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + size, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, limits)
"""
COSINES = """
import array
data = array.array("f", bytes(4 << 20))
def cosines(count):
    ctypes.memset(data.buffer_info()[0], 0, 4 * count)
    operators()["InplaceCos"].run([Tensor([count], "f32", data.buffer_info()[0])])
    return all(data[i] == 1 for i in range(0, count, 1000))
start()
assert cosines(1)
"""


def assert_runs(code, **settings):
    result = python(THREADS + COSINES + code, **settings)
    assert result.returncode == 0, result.stderr


def test_calls_of_two_sizes_in_turn_start_no_threads():
    code = """
assert cosines(1 << 20)
pool = threads()
assert len(pool) == 16
for count in [20000, 1 << 20] * 20:
    assert cosines(count) and threads() == pool
"""
    assert_runs(code, FOOTHILL_THREADS="16")


def test_idle_workers_sleep():
    code = """
assert cosines(1 << 20)
workers = threads() - {str(os.getpid())}
assert len(workers) == 3
while not all(map(asleep, workers)):
    time.sleep(0.01)
"""
    assert_runs(code, FOOTHILL_THREADS="4")


def test_a_thread_that_cannot_start_is_no_failure_and_starts_later():
    code = """
with address_space_to_spare(1 << 20):
    assert cosines(1 << 20) and len(threads()) == 1
while len(threads()) < 4:
    assert cosines(1 << 20)
"""
    assert_runs(code, FOOTHILL_THREADS="4")


def test_workers_leave_signals_to_the_client():
    code = """
import signal
assert cosines(1 << 20)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
os.kill(os.getpid(), signal.SIGTERM)
assert signal.sigwait([signal.SIGTERM]) == signal.SIGTERM
"""
    assert_runs(code, FOOTHILL_THREADS="4")


@pytest.mark.parametrize("arguments", [(), ("--rows", "120", "--dtype", str(binding.DTYPES["f32"]))])
def test_every_operator_runs_on_a_stack_of_64_kib(arguments):
    arguments = ("--libraries", *arguments)
    command = ["sh", "-c", 'ulimit -s 64 && exec "$@"', "sh", DIGEST, *arguments]
    assert_same_bits(subprocess.check_output(command, text=True).splitlines(), digest(*arguments))


def test_a_thread_with_a_short_stack_returns_the_one_it_borrowed():
    code = """
import threading
threading.stack_size(64 << 10)
results = []
with address_space_to_spare(100 << 20):
    for _ in range(100):
        thread = threading.Thread(target=lambda: results.append(cosines(20000)))
        thread.start()
        thread.join()
assert results == [True] * 100
"""
    assert_runs(code, FOOTHILL_THREADS="1", MALLOC_ARENA_MAX="1")


def test_the_library_needs_no_openmp_runtime():
    """So whichever one another library has loaded cannot be too old for it."""
    assert_runs('assert cosines(1 << 20) and "libgomp" not in open("/proc/self/maps").read()')


@pytest.mark.parametrize(
    ("settings", "count"),
    [
        ({"OMP_NUM_THREADS": "1"}, 1),
        ({"OMP_NUM_THREADS": "5,2"}, 5),
        ({"OMP_NUM_THREADS": "1", "FOOTHILL_THREADS": "3"}, 3),
        ({"OMP_NUM_THREADS": "0"}, None),
        ({"OMP_NUM_THREADS": "7 or so"}, None),
    ],
)
def test_omp_num_threads_counts_unless_it_is_bad_or_overridden(settings, count):
    code = "print(lib.foothillGetThreadCount())"
    assert python(code, **settings).stdout == (f"{count}\n" if count else python(code).stdout)


def test_the_default_thread_count_follows_affinity():
    code = "os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); print(lib.foothillGetThreadCount())"
    assert python(code).stdout == "1\n"


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("FOOTHILL_ISA", "mmx", binding.lib.foothillGetInstructionSet().decode()),
        ("FOOTHILL_THREADS", "0", "from 1 to"),
        ("FOOTHILL_THREADS", "two", "from 1 to"),
        ("FOOTHILL_THREADS", "4294967297", "from 1 to"),
        ("FOOTHILL_DEVICE", "tpu", "cpu"),
    ],
)
def test_a_bad_setting_is_named_with_the_good_values(name, value, advice):
    message = python(THREADED, **{name: value}).stderr.splitlines()[-1]
    assert all(text in message for text in ("AclError", name, value, advice))
