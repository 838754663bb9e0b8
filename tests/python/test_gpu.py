"""GPU datasets from Python. All but the first two tests are skipped on a machine with no GPU."""

import os
import subprocess
import sys

import numpy as np
import pytest

import headrace as hr


@pytest.fixture
def gpu():
    try:
        hr.range(1).materialize(device="cuda")
    except hr.ResourceError as error:
        pytest.skip(str(error).splitlines()[0])


@pytest.fixture
def torch(gpu):
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    return module


def test_without_a_gpu_cuda_is_a_clear_error_and_the_cpu_still_works():
    script = """
import headrace as hr, pytest
with pytest.raises(hr.ResourceError, match='cannot use cuda:0: .*"cpu"'):
    hr.range(3).materialize(device="cuda")
with pytest.raises(hr.ResourceError, match="cannot use cuda:0"):
    list(hr.range(3).to("cuda"))
assert list(hr.range(3)) == [0, 1, 2]
"""
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-c", script], env=hidden, check=True)


def test_an_unknown_device_is_refused_when_the_plan_is_built():
    with pytest.raises(hr.SpecError, match="cuda:N"):
        hr.range(3).to("gpu")


def test_shuffled_padded_batches_equal_the_cpus(gpu):
    rows = hr.from_arrays([np.arange(n % 7, dtype=np.int32) for n in range(100)])

    def batches(ds):
        return ds.shuffle(seed=1).padded_batch(16, -1).to("cpu")

    for got, expected in zip(batches(rows.materialize(device="cuda")), batches(rows), strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)


def test_a_batch_speaks_dlpack(gpu):
    batch = hr.range(8).materialize(device="cuda").batch(4)[1]
    assert batch.__dlpack_device__() == (2, 0)
    assert '"dltensor"' in repr(batch.__dlpack__(stream=1))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_a_resource_error(gpu):
    rows = hr.range(8).materialize(device="cuda")
    child = os.fork()
    if child == 0:
        try:
            rows[[1, 2]]
        except hr.ResourceError:
            os._exit(0)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_memory_is_not_reused_while_the_consumers_stream_still_reads_it(torch):
    size = 1 << 16
    batches = hr.range(64 * size).shuffle(seed=1).batch(size)
    sums = []
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        for batch in batches.to("cuda"):
            values = torch.from_dlpack(batch)
            torch.cuda._sleep(10_000_000)
            sums.append(values.sum())
    side.synchronize()
    assert [int(total) for total in sums] == [batch.sum() for batch in batches.at_epoch(0)]
