"""Vocabularies, variables and runtimes, and five ways in which other pipelines fail."""

import copy
import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import headrace as hr
from headrace import ops


def test_vocabulary_on_plain_values(tmp_path):
    (tmp_path / "words").write_text("<unk>\na\nb\n")
    vocab = pickle.loads(pickle.dumps(hr.Vocabulary.from_file(tmp_path / "words", "<unk>")))
    assert (len(vocab), vocab["b"], vocab["?"], vocab.lookup("a")) == (3, 2, 0, 1)
    assert "a" in vocab and "?" not in vocab and list(vocab) == ["<unk>", "a", "b"]
    for words in (["b", "?"], np.array(["b", "?"]), ops.split("b ?")):
        assert vocab.lookup(words).tolist() == [2, 0]
    assert (vocab.reverse([[2], [1]]), vocab.lookup([]).shape) == ([["b"], ["a"]], (0,))
    assert hr.Vocabulary(["a"], oov_buckets=7)["b"] in range(1, 8)


@pytest.mark.parametrize("words", ["words.txt", {"a", "b"}, [1, 2], ["a", "a"]])
def test_bad_words(words):
    with pytest.raises(hr.Error):
        hr.Vocabulary(words)


def test_a_pass_sees_a_variable_as_it_began_until_refreshed():
    scale = hr.Variable(np.float32(1))
    ds = hr.from_arrays(np.ones(1000, np.float32)).map(lambda x: scale * x)
    iterator = iter(ds)
    scale.assign(2)
    assert next(iterator) == 1
    iterator.refresh()
    assert (next(iterator), next(iter(ds)), scale + 1, float(scale)) == (2, 2, 3, 2)
    assert pickle.loads(pickle.dumps(scale)).read() == 2


def test_names_are_shared_until_their_container_is_reset():
    first = hr.Variable(1, shared_name="v", container="c")
    hr.Vocabulary(["a"], shared_name="w", container="c")
    assert hr.Variable(2, shared_name="v", container="c").read() == 1
    assert hr.Variable.attach("v", "c").read() == 1
    assert hr.Vocabulary.attach("w", "c")["a"] == 0
    hr.reset("c")
    with pytest.raises(hr.ResourceError, match='"v"'):
        hr.Variable.attach("v", "c")
    assert first.read() == 1


def test_a_runtime_is_entered_by_one_thread():
    with hr.Runtime() as runtime, ThreadPoolExecutor(1) as pool:
        inside, elsewhere = hr.range(2), pool.submit(hr.range, 2).result()
    assert inside[1] == 1 and not runtime.closed
    runtime.close()
    assert elsewhere[1] == hr.range(2)[1] == 1
    with pytest.raises(hr.ResourceError):
        inside[1]


def test_a_named_iterator_keeps_its_table_after_its_runtime_is_closed():
    def make():
        vocab = hr.Vocabulary([str(i) for i in range(2000)])
        ds = hr.from_arrays([[word] for word in vocab])
        ds = ds.map(lambda words: ops.map_fn(vocab.lookup, words)[0])
        assert next(ds.iterator(shared_name="ids")) == 0

    with hr.Runtime() as runtime:
        make()
    runtime.close()
    gc.collect()
    with hr.Runtime(), ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda _: list(hr.shared_iterator("ids")), range(4))
        assert sorted(i for part in parts for i in part) == list(range(1, 2000))
    with pytest.raises(hr.ResourceError):
        hr.range(3).iterator("ids")
    hr.shared_iterator("ids").initialize(hr.range(3))
    assert list(hr.shared_iterator("ids")) == [0, 1, 2]


def test_a_wrong_constant_is_an_error_and_nothing_is_cast(line):
    variable = hr.Variable(np.zeros(2, np.float32))
    for value in (np.ones(2), hr.constant([1.0, 2.0]), np.ones(3, np.float32), [1.0]):
        with pytest.raises(hr.SpecError, match=r"float32 and shape \(2,\)") as caught:
            variable.assign(value)
        assert line(-1) in str(caught.value)
    variable.assign([1, 2.5])
    assert variable.read().tolist() == [1, 2.5]
    assert np.asarray(hr.constant([1, 2, 3, 4], "int8", (2, 2))).tolist() == [[1, 2], [3, 4]]
    for make in (
        lambda: hr.constant([[1, 2], [3]]),
        lambda: hr.constant([1, 2, 3], shape=(2, 2)),
        lambda: hr.constant(np.ones(2), np.float32),
        lambda: hr.Variable(1).assign(0.5),
    ):
        with pytest.raises(hr.SpecError, match=f"{__file__}:{make.__code__.co_firstlineno}"):
            make()


def test_images_with_no_boxes_give_empty_values():
    boxes = [np.ones((0, 4), np.float32)] * 2 + [np.ones((2, 4), np.float32)]
    ds = hr.from_arrays(boxes).map(lambda b: ops.map_fn(lambda box: box[:2] + box[2:], b))
    assert (ds[0].shape, ds[0].dtype) == ((0, 2), np.float32)
    assert [batch.shape for batch in ds.padded_batch(2)] == [(2, 0, 2), (1, 2, 2)]
    assert ds.ragged_batch(2)[0].shapes.tolist() == [[0, 2], [0, 2]]
    assert list(ds.map(lambda x: ops.concat([x, x]).sum())) == [0, 0, 16]


def test_a_conflict_names_both_steps_and_a_bad_row_names_its_source(line, tmp_path):
    host = hr.range(2)
    device = hr.range(2).to("cuda:0")
    with pytest.raises(hr.SpecError) as caught:
        hr.zip(host, device)
    for part in (line(-4), line(-3), "cpu", "cuda:0"):
        assert part in str(caught.value)

    (tmp_path / "numbers").write_text("1\nx\n")
    with pytest.raises(hr.DataError, match=r"line 2 of .*numbers") as caught:
        list(hr.read_text(tmp_path / "numbers").map(ops.to_number))
    assert line(-1) in str(caught.value)


def test_a_shared_dataset_is_declared_first_and_swapped_whole():
    def fill(value):
        hr.from_arrays({"x": np.full(500, value)}).materialize(shared_name="rows")

    ds = hr.shared_dataset("rows", spec={"x": hr.Spec(np.int64)})
    with pytest.raises(hr.ResourceError, match="materialized"):
        ds[0]
    with pytest.raises(hr.Error, match="float64"):
        fill(0.5)
    fill(0)
    with ThreadPoolExecutor(1) as pool:
        swaps = pool.map(fill, range(1, 30))
        assert all(len(set(ds[range(500)]["x"])) == 1 for _ in range(100))
        list(swaps)
    assert ds[-1] == hr.shared_dataset("rows")[0] == {"x": 29}


def test_vocabulary_does_not_ignore_a_dicts_ids():
    assert hr.Vocabulary({"a": 0, "b": 1}).lookup(x="b") == 1
    with pytest.raises(hr.SpecError, match="would be ignored"):
        hr.Vocabulary({"a": 1, "b": 0})


def test_vocabulary_on_a_ragged_batch():
    vocab, rows = hr.Vocabulary(["a", "b"]), [["b"], [], ["a", "b"]]
    ids = vocab.lookup(hr.from_arrays(rows)[[0, 1, 2]])
    assert ids.tolist() == [[1], [], [0, 1]]
    assert vocab.reverse(ids).tolist() == rows


def test_a_shallow_copy_follows_its_variable():
    scale = hr.Variable(1)
    ds = copy.copy(hr.range(2).map(lambda x: x * scale))
    scale.assign(5)
    assert ds[1] == 5


def test_an_integer_variable_takes_no_floats():
    with pytest.raises(hr.SpecError, match=r"float64.*int32"):
        hr.Variable(np.zeros(2, np.int32)).assign([1.0, 2.0])


def test_a_bare_type_is_not_a_spec():
    with pytest.raises(hr.SpecError, match=r"hr\.Spec"):
        hr.shared_dataset("rows", spec=np.int64)
