import shutil

import numpy as np
import pandas as pd
import pytest

import predbounds as pb
from predbounds.datasets import shipped
from predbounds.datasets.schema import draw_set_aside, open_schema
from predbounds.validity.schemas import encode_new_rows


def test_every_shipped_set_matches_its_manifest():
    listed = pb.list_datasets()
    assert list(listed.index[listed["tutorial"]]) == list(pb.load_published("langford2005_trees").index)
    for name, rows in listed["rows"].items():
        data = pb.load_dataset(name)
        assert {len(column) for column in data.schema.encode(data.X, strict=True)} == {rows}
        assert set(data.y) == set(data.schema.classes)


def test_a_changed_file_is_refused(tmp_path, monkeypatch):
    for name in ("manifest.json", "yellow.csv"):
        shutil.copy(shipped.shipped_folder("data") / name, tmp_path)
    (tmp_path / "yellow.csv").write_bytes((tmp_path / "yellow.csv").read_bytes().replace(b"\n", b"\r\n"))
    monkeypatch.setattr(shipped, "shipped_folder", lambda name: tmp_path)
    with pytest.raises(ValueError, match="checksum"):
        pb.load_dataset("yellow")


def test_unlisted_values_and_gaps():
    X = pd.DataFrame({"c": pd.Series(["b", "new", None, np.nan, 5.0], dtype=object)})
    columns = {"c": ["a", "b", "?", "05"]}
    with pytest.warns(UserWarning, match="contradicts"):
        assert encode_new_rows(pb.Schema(columns, [0]), X)[0].tolist() == [1, 0, 2, 2, 3]
    assert pb.Schema(columns, [0], closed=False).encode(X)[0].tolist() == [1, 4, 2, 2, 3]
    with pytest.raises(ValueError, match="'c' holds 'new'"):
        pb.Schema(columns, [0]).encode(X, strict=True)


def test_an_open_schema_owes_nothing_to_the_dtype():
    as_numbers = pd.DataFrame({"x": [1.5, 2.0, np.nan]})
    as_text = pd.DataFrame({"x": ["1.5", "2", "NA"]})  # as if one counted row held a word
    assert open_schema(as_text, [0, 1, 0]) == open_schema(as_numbers, [0, 1, 0])
    with pytest.warns(UserWarning, match="'oops' counts as missing"):
        open_schema(as_text, [0, 1, 0]).encode(pd.DataFrame({"x": ["oops"]}))


def test_the_set_aside_draw_never_changes():
    assert draw_set_aside(10, 0).tolist() == [2, 8, 4, 9, 1]


def test_infer_and_relabel():
    X = pd.DataFrame(
        {"n": [1, 2, 3], "c": ["b", None, "a"], "o": pd.Categorical(["lo", "hi", "lo"], ["lo", "hi"], ordered=True)}
    )
    schema = pb.Schema.infer(X, [1, 0, 2])
    assert schema == pb.Schema({"n": "numeric", "c": ["?", "a", "b"], "o": ["lo", "hi"]}, [0, 1, 2], ["o"])
    pair = pb.Dataset(X, [1, 0, 2], schema).relabel({1: "one", 2: "two"}.get)
    assert (pair.y.tolist(), pair.X["n"].tolist(), pair.schema.classes) == (["one", "two"], [1, 3], ("one", "two"))


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (({"a": "text"}, [0]), "columns"),
        (({"a": [1, 1.0]}, [0]), "columns"),
        (({}, []), "classes"),
        (({}, [0], ["a"]), "ordered"),
    ],
)
def test_bad_schemas(arguments, name):
    with pytest.raises(ValueError, match=name):
        pb.Schema(*arguments)
