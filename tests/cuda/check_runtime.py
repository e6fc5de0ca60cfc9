"""Streams, events, memory, graphs and failures on the GPU."""

import contextlib
import ctypes
import os
import subprocess
import sys
import threading
from ctypes import byref, c_float, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np
import pytest
from devices import ON_STANDIN, ROOT, calls, device, download, driver, upload

standin = pytest.mark.skipif(not ON_STANDIN, reason="this needs the stand-in")

gpu = device("cuda")
acl, check = gpu.lib, gpu.check
NO_MEMORY, INVALID, NO_DEVICE, FAULT, TIMEOUT = 207001, 161002, 207004, 507015, 507046
TO_DEVICE, TO_HOST, ON_DEVICE = 1, 2, 3
GRANULE = 2 << 20


def made(function, *arguments):
    handle = c_void_p()
    check(function(byref(handle), *arguments))
    return handle


@pytest.fixture
def stream():
    handle = made(acl.aclrtCreateStream)
    yield handle
    check(acl.aclrtDestroyStream(handle))


def vector(values, dtype="i32"):
    array = np.array(values, {"i32": "i4", "i64": "i8"}[dtype])
    return gpu.Tensor(array.shape, dtype, upload(gpu, array))


def values_of(tensor):
    return download(tensor.data, "i4").tolist()


def launch(name, arguments, stream):
    """Without waiting. The workspace is freed at once, unless the caller keeps it."""
    operator = gpu.operators()[name]
    converted = operator.convert(arguments)
    size, executor = operator.plan(converted)
    workspace = gpu.Memory(size)
    operator.launch(workspace.address, size, executor, stream)
    return workspace


def double(x, stream):
    return launch("Add", [x, x, 1, x], stream)


@contextlib.contextmanager
def failing(code, words):
    with pytest.raises(gpu.AclError, match=words) as failure:
        yield
    assert failure.value.code == code


@contextlib.contextmanager
def held(stream):
    """A host function holds the stream back until the block ends."""
    opened = threading.Event()
    function = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: opened.wait())
    check(acl.aclrtLaunchHostFunc(stream, function, None))
    try:
        yield
    finally:
        opened.set()
        gpu.synchronize(stream)


def test_a_host_function_sees_the_work_before_it_and_may_copy(stream):
    x, seen = vector([1, 2]), []
    function = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: seen.append(values_of(x)))
    for _ in range(2):
        double(x, stream)
        check(acl.aclrtLaunchHostFunc(stream, function, None))
    gpu.synchronize(stream)
    assert seen == [[2, 4], [4, 8]]


@pytest.mark.parametrize("behind_the_host", [False, True])
def test_an_event_orders_two_streams_and_is_timed(stream, behind_the_host):
    x, y = vector([1, 2]), vector([0, 0])
    start, end = made(acl.aclrtCreateEvent), made(acl.aclrtCreateEvent)
    check(acl.aclrtRecordEvent(start, stream))
    with held(stream) if behind_the_host else contextlib.nullcontext():
        double(x, stream)
        check(acl.aclrtRecordEvent(end, stream))
        check(acl.aclrtStreamWaitEvent(gpu.stream, end))
        launch("InplaceCopy", [y, x], gpu.stream)
        if behind_the_host:
            assert acl.aclrtSynchronizeStreamWithTimeout(gpu.stream, 1) == TIMEOUT
    gpu.synchronize(gpu.stream)
    assert values_of(y) == [2, 4]
    milliseconds = c_float()
    check(acl.aclrtEventElapsedTime(byref(milliseconds), start, end))
    assert milliseconds.value >= (0.9 if behind_the_host else 0)


@pytest.mark.parametrize("behind_the_host", [False, True])
def test_memory_freed_early_waits_for_its_work(stream, behind_the_host):
    out = vector([0] * 777)
    with held(stream) if behind_the_host else contextlib.nullcontext():
        launch("InplaceCopy", [out, vector([5] * 777)], stream)
        vector([6] * 777)
    gpu.synchronize(stream)
    assert values_of(out) == [5] * 777


def test_a_loop_that_never_waits_reuses_its_memory(stream):
    x, addresses = vector([0]), set()
    for _ in range(300):
        addresses.add(double(x, stream).address)
    assert len(addresses) < 100


def test_a_failed_check_stops_its_call_and_is_returned_once(stream):
    x, out = vector([1, 2, 3]), vector([7, 7])
    launch("IndexSelect", [x, 0, vector([1, 3], "i64"), out], stream)
    launch("IndexSelect", [x, 0, vector([1, 9], "i64"), out], stream)
    double(x, stream)
    with failing(INVALID, "on stream .*aclnnIndexSelect: index holds 3; it must be at least 0 and below 3"):
        gpu.synchronize(stream)
    gpu.synchronize(stream)
    assert (values_of(out), values_of(x)) == ([7, 7], [2, 4, 6])


def captured(stream, work):
    check(acl.aclmdlRICaptureBegin(stream, 0))
    kept = work()
    graph = c_void_p()
    check(acl.aclmdlRICaptureEnd(stream, byref(graph)))
    return graph, kept


def test_a_graph_replays_with_new_data_and_reports_to_the_stream_that_runs_it(stream):
    x, index, out = vector([1, 2, 3]), vector([2], "i64"), vector([0])
    graph, _kept = captured(
        stream, lambda: [double(x, stream), launch("IndexSelect", [x, 0, index, out], stream)]
    )
    before = ON_STANDIN and (calls("cuGraphLaunch"), calls("cuLaunchKernel"))
    for position, runner, expected in [(2, stream, 6), (5, gpu.stream, 6), (0, stream, 8), (-1, stream, 8)]:
        index.data.upload(np.int64(position).tobytes(), 8)
        check(acl.aclmdlRIExecuteAsync(graph, runner))
        with contextlib.nullcontext() if 0 <= position < 3 else failing(INVALID, f"holds {position};"):
            gpu.synchronize(runner)
        assert values_of(out) == [expected]
    assert not before or (calls("cuGraphLaunch"), calls("cuLaunchKernel")) == (before[0] + 4, before[1])
    index.data.fill(0)
    with held(stream):
        check(acl.aclmdlRIExecuteAsync(graph, stream))
        check(acl.aclmdlRIDestroy(graph))
    assert values_of(out) == [32]


@pytest.mark.parametrize(("to", "source"), [(0, 3), (3, 0)])
def test_copies_may_overlap(stream, to, source):
    expected = np.arange(40, dtype="u1")
    memory = upload(gpu, expected)
    addresses = c_void_p(memory.address + to), c_void_p(memory.address + source)
    check(acl.aclrtMemcpyAsync(addresses[0], c_size_t(30), addresses[1], c_size_t(30), ON_DEVICE, stream))
    gpu.synchronize(stream)
    expected[to : to + 30] = expected[source : source + 30].copy()
    sizes = [c_size_t(n) for n in (10, 5, 3)]
    check(acl.aclrtMemcpy2d(addresses[0], sizes[0], addresses[1], *sizes, ON_DEVICE))
    expected.reshape(4, 10)[:3, to : to + 5] = expected.reshape(4, 10)[:3, source : source + 5].copy()
    assert download(memory, "u1").tolist() == expected.tolist()


def test_rows_may_be_further_apart_than_the_driver_copies():
    pitch, rows = 2**31 + 5, np.zeros(4, "u1")
    memory = gpu.Memory(pitch + 2)
    memory.upload(b"\1\2", 2)
    memory.upload(b"\3\4", 2, pitch)
    two = c_size_t(2)
    check(
        acl.aclrtMemcpy2d(
            c_void_p(rows.ctypes.data), two, c_void_p(memory.address), c_size_t(pitch), two, two, TO_HOST
        )
    )
    assert rows.tolist() == [1, 2, 3, 4]


def test_operators_take_pinned_and_mapped_memory_but_not_the_heap(stream):
    pinned = made(acl.aclrtMallocHost, c_size_t(8))
    reserved = made(acl.aclrtReserveMemAddress, c_size_t(2 * GRANULE), c_size_t(0), None, c_uint64(0))
    properties = (c_int * 8)(0, 0, 0, 0, 1)
    physical = made(acl.aclrtMallocPhysical, c_size_t(GRANULE), properties, c_uint64(0))
    mapped = c_void_p(reserved.value + GRANULE)
    check(acl.aclrtMapMem(mapped, c_size_t(GRANULE), c_size_t(0), physical, c_uint64(0)))
    check(acl.aclrtFreePhysical(physical))
    launch("InplaceCopy", [gpu.Tensor([2], "i32", mapped.value), vector([4, 5])], stream)
    launch(
        "InplaceCopy", [gpu.Tensor([2], "i32", pinned.value), gpu.Tensor([2], "i32", mapped.value)], stream
    )
    check(acl.aclrtUnmapMem(mapped))
    check(acl.aclrtReleaseMemAddress(reserved))
    assert (c_int * 2).from_address(pinned.value)[:] == [4, 5]
    heap = np.zeros(2, "i4")
    with failing(INVALID, "is host memory"):
        double(gpu.Tensor([2], "i32", heap.ctypes.data), stream)


def test_memory_from_another_library_is_taken_and_its_context_left_alone(stream):
    cuda, context, address = driver(), c_void_p(), c_uint64()
    assert cuda.cuCtxGetCurrent(byref(context)) == 0 and not context
    assert cuda.cuDevicePrimaryCtxRetain(byref(context), 0) == cuda.cuCtxPushCurrent_v2(context) == 0
    assert cuda.cuMemAlloc_v2(byref(address), c_size_t(8)) == cuda.cuCtxPopCurrent_v2(byref(context)) == 0
    foreign, out = gpu.Tensor([2], "i32", address.value), vector([0, 0])
    launch("InplaceCopy", [foreign, vector([4, 5])], stream)
    launch("InplaceCopy", [out, foreign], stream)
    gpu.synchronize(stream)
    assert values_of(out) == [4, 5]


@pytest.mark.parametrize("stride", [1, 2])
def test_misaligned_complex_numbers_go_through_the_host(stream, stride):
    expected = np.arange(9, dtype="f4")
    memory = upload(gpu, expected)
    double(gpu.Tensor([2], "c64", memory.address + 4, [stride]), stream)
    gpu.synchronize(stream)
    expected[1:].reshape(4, 2)[: 2 * stride : stride] *= 2
    assert download(memory, "f4").tolist() == expected.tolist()


def test_threads_need_no_context_of_their_own():
    def work(x):
        own = made(acl.aclrtCreateStream)
        for _ in range(10):
            double(x, own)
        check(acl.aclrtDestroyStream(own))

    vectors = [vector([i]) for i in range(4)]
    threads = [threading.Thread(target=work, args=[x]) for x in vectors]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert list(map(values_of, vectors)) == [[i << 10] for i in range(4)]


def test_too_large_an_allocation_is_refused():
    with failing(NO_MEMORY, "cannot allocate .* out of memory"):
        gpu.Memory(1 << 40)


@standin
@pytest.mark.parametrize(
    ("function", "result", "code", "words"),
    [
        ("cuLaunchKernel", 2, NO_MEMORY, "aclnnAdd: cuLaunchKernel: out of memory"),
        ("cuStreamSynchronize", 700, FAULT, "illegal memory access"),
        ("cuCtxPushCurrent_v2", 999, 507899, "CUDA error 999"),
    ],
)
def test_a_failure_of_the_driver_is_returned_and_survived(stream, function, result, code, words):
    x = vector([0])
    size, executor = gpu.operators()["Add"].plan([x, x, gpu.Scalar(1), x])
    driver().standin_fail(function.encode(), 0, 1, result)
    with failing(code, words):
        gpu.operators()["Add"].launch(None, size, executor, stream)
        gpu.synchronize(stream)
    gpu.operators()["InplaceCopy"].run([x, vector([3])], stream)
    assert values_of(x) == [3]


CLIENT = """
import devices
try:
    gpu = devices.device("cuda")
    {}
except Exception as error:
    print(*error.args)
"""
COSINE = 'print(*devices.run(gpu, "Cos", devices.given("f32", [0]), devices.given("f32", [5]))[1])'


def client(program="pass", **settings):
    """What another process prints, and its log."""
    result = subprocess.run(
        [sys.executable, "-c", CLIENT.format(program)],
        cwd=Path(__file__).parent,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip(), result.stderr


@standin
@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"STANDIN_DEVICES": "0"}, "no CUDA-capable device"),
        ({"STANDIN_ARCHITECTURE": "75"}, "needs compute capability 8.0 or more; GPU 0 has 7.5"),
        ({"STANDIN_VERSION": "12080"}, "this one is for 12.8"),
    ],
)
def test_an_unusable_machine_is_refused_with_the_reason(settings, words):
    output, _ = client(**settings)
    assert output.startswith(str(NO_DEVICE)) and words in output


@standin
def test_when_memory_runs_out_freed_blocks_are_waited_for():
    program = """for megabytes in range(20, 30):
        memory = gpu.Memory(megabytes << 20)
        gpu.check(gpu.lib.aclrtMemsetAsync(gpu.c_void_p(memory.address), 1, 0, 1, None))
        del memory"""
    assert client(program, STANDIN_MEGABYTES="40")[0] == ""


@standin
def test_each_device_has_its_own_context():
    program = (
        f"{COSINE}; gpu.stream = gpu.start(1); gpu.check(gpu.lib.aclrtDeviceEnablePeerAccess(0, 0)); {COSINE}"
    )
    assert client(program, STANDIN_DEVICES="2")[0].split() == ["1.0", "1.0"]


def between_two_gpus():
    """Copies from memory that GPU 0 has mapped to GPU 1, whole and in rows, and from there to the host."""
    mapped = made(acl.aclrtReserveMemAddress, c_size_t(GRANULE), c_size_t(0), None, c_uint64(0))
    physical = made(acl.aclrtMallocPhysical, c_size_t(GRANULE), (c_int * 8)(0, 0, 0, 0, 1), c_uint64(0))
    check(acl.aclrtMapMem(mapped, c_size_t(GRANULE), c_size_t(0), physical, c_uint64(0)))
    two, three, six = map(c_size_t, (2, 3, 6))
    check(acl.aclrtMemcpy(mapped, six, b"abcdef", six, TO_DEVICE))
    other = gpu.start(1)
    near, seen = gpu.Memory(6), ctypes.create_string_buffer(6)
    check(acl.aclrtMemcpyAsync(c_void_p(near.address), six, mapped, six, ON_DEVICE, other))
    gpu.synchronize(other)
    assert download(near, "u1").tobytes() == b"abcdef"
    check(acl.aclrtMemcpy2d(c_void_p(near.address), two, mapped, three, two, two, ON_DEVICE))
    assert download(near, "u1").tobytes() == b"abdeef"
    check(acl.aclrtMemcpy(seen, six, mapped, six, TO_HOST))
    assert seen.raw == b"abcdef"


def test_memory_moves_between_gpus():
    count = c_int()
    check(acl.aclrtGetDeviceCount(byref(count)))
    if count.value < 2 and not ON_STANDIN:
        pytest.skip("this needs two GPUs")
    program = "import check_runtime; check_runtime.between_two_gpus(); print('copied')"
    assert client(program, STANDIN_DEVICES="2")[0] == "copied"


@standin
def test_a_library_that_the_process_has_loaded_is_used_and_not_the_toolkits(tmp_path):
    loaded, toolkits = tmp_path / "loaded.so", tmp_path / "lib64" / "libcublas.so.13"
    toolkits.parent.mkdir()
    for name in ("include", "lib64/libnvrtc.so.13"):
        (tmp_path / name).symlink_to(Path(os.environ["CUDA_HOME"], name))
    for empty in (loaded, toolkits):
        subprocess.check_call(
            ["cc", "-shared", "-Wl,-soname,libcublas.so.13", "-xc", os.devnull, "-o", empty]
        )
    product = 'devices.run(gpu, "Mm", *[devices.noise("f32", 9, 9) for _ in range(3)], 0)'
    for first, used in [("pass", toolkits), (f"devices.ctypes.CDLL('{loaded}')", loaded)]:
        assert f"{used}: undefined symbol" in client(f"{first}; {product}", CUDA_HOME=str(tmp_path))[0]


def test_the_self_test_passes():
    output = subprocess.check_output([ROOT / "bin" / "foothill", "info", "--device", "cuda"], text=True)
    assert "self-test 0:     5 operators agree with the CPU" in output


def test_the_case_of_a_shared_table_is_large_enough_to_get_one(tmp_path):
    program = (
        "import cases; name, arguments, _ = next(cases.shared_table()); devices.run(gpu, name, *arguments)"
    )
    assert client(program, XDG_CACHE_HOME=str(tmp_path))[0] == ""
    assert any(b"#define SHARED_TABLE 1" in entry.read_bytes() for entry in tmp_path.glob("foothill/cuda/*"))


def test_the_cache_drops_the_entries_that_were_unused_for_longest(tmp_path):
    client(COSINE, XDG_CACHE_HOME=str(tmp_path))
    folder = tmp_path / "foothill" / "cuda"
    (used,) = folder.iterdir()
    others = [folder / name for name in ("notes", f"{0:016x}.0000abcd", *(f"{i:016x}" for i in range(6)))]
    for age, entry in enumerate(others):
        entry.touch()
        os.truncate(entry, 50 << 20)
        os.utime(entry, (age + 1, age + 1))
    os.utime(used, (0, 0))
    client(f"{COSINE}; {COSINE.replace('Cos', 'Sin')}", XDG_CACHE_HOME=str(tmp_path))
    assert [entry for entry in others if entry.exists()] == [others[0], *others[-3:]]
    assert used.exists()


def test_the_cache_is_private_and_mends_itself(tmp_path):
    def compiles():
        output, log = client(COSINE, XDG_CACHE_HOME=str(tmp_path), ASCEND_GLOBAL_LOG_LEVEL="1")
        assert output == "1.0"
        return "compiled a map kernel" in log

    assert compiles() and not compiles()
    folder = tmp_path / "foothill" / "cuda"
    (entry,) = folder.iterdir()
    assert not (folder.stat().st_mode | entry.stat().st_mode) & 0o077
    whole = entry.read_bytes()
    for damaged in (whole[:-100], whole[:-100] + bytes([whole[-100] ^ 1]) + whole[-99:]):
        entry.write_bytes(damaged)
        assert compiles() and list(folder.iterdir()) == [entry]
    assert not compiles()
    folder.chmod(0o777)
    assert compiles()
