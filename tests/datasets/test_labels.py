"""One rule for labels: scoring, loading and learning agree on which are the same and which are missing."""

import io
import math
import warnings
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import predbounds as pb
from predbounds.datasets.labels import read_labels, wrong_rows

ERROR_CELLS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]


@pytest.fixture
def load(tmp_path):
    def load(labels):
        pd.DataFrame({"x": range(len(labels)), "y": labels}).to_csv(tmp_path / "table.csv", index=False)
        return pb.load_dataset(tmp_path / "table.csv", target="y").y

    return load


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        *[
            (a, b, True)
            for a, b in [("1", "1.0"), ("2", "2.000e+00"), ("a", " a "), ("é", "e\u0301"), ("true", "TRUE")]
        ],
        *[(a, b, False) for a, b in [("7", "007"), ("1.1", "1.10"), ("250.0", "250.00"), ("a", "A"), ("NA", "null")]],
        ("1", "True", False),  # since the true labels hold both
    ],
)
def test_every_reader_agrees_on_whether_two_labels_are_the_same(load, a, b, same):
    truth, swapped = [a, b, *"zzzz"], [b, a, *"zzzz"]
    with pb.trust("labels"):
        assert load(truth).nunique() == len(set(read_labels(truth, 6))) == 3 - same
    assert pb.score(truth, swapped).errors == wrong_rows(truth, swapped).sum() == 2 * (not same)


@pytest.mark.parametrize(
    "truth",
    [
        *[["a", gap, "b"] for gap in ["", " ", "?", " ? ", "#SPILL!", "Err:502", *ERROR_CELLS]],
        *[["1", gap, "0"] for gap in ["NA", "N/A", "nan", "NaN", "NULL", "None", "<NA>", "\\N"]],
        ["TRUE", "NA", "FALSE"],
        ["0,5", "NA", "1"],
    ],
)
def test_every_reader_refuses_a_missing_true_label(load, truth):
    for read in (load, lambda y: read_labels(y, 3), lambda y: pb.score(y, y)):
        with pytest.raises(ValueError, match=r"no label in 1 row, first at (position 1|line 3)"):
            read(truth)


@pytest.mark.parametrize(
    "y",
    [
        ["a", math.nan],
        [1, None],
        ["NA", "NA"],
        np.array([1, math.nan]),
        np.array([b"a", b"?"]),
        np.ma.array([1, 0], mask=[0, 1]),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([True, None], dtype="boolean"),
        pd.Categorical(["a", None]),
    ],
)
def test_a_gap_is_refused_in_any_container(y):
    with pytest.raises(ValueError, match="no label"):
        read_labels(y, 2)


@pytest.mark.parametrize("word", ["NA", "None", "nan", "null", "N/A"])
def test_a_gap_word_among_words_is_refused_where_it_could_count_as_right(load, word):
    truth = ["EU", word, "EU"]
    for read in (load, lambda y: pb.score(y, y)):
        with pytest.raises(pb.ValidityError, match=f"holds '{word}' at position 1"):
            read(truth)
    assert pb.score(truth, ["EU"] * 3).errors == 1
    with pb.trust("labels"):
        assert load(truth).tolist() == truth and pb.score(truth, truth).errors == 0
    assert load(["hard", "none", "soft"]).nunique() == 3


@pytest.mark.parametrize("y", [[1, 0], [1.0, 0.0], [True, False], ["1.0", "2.0"], [" a", "b"], ["0.5", "1.5"]])
def test_labels_keep_their_type_and_spelling(y):
    for container in (list, np.array, pd.Series, pd.Categorical, lambda y: np.array(y, dtype=object)):
        assert repr(read_labels(container(y), 2).tolist()) == repr(y)


@pytest.mark.filterwarnings("ignore:y holds both")
def test_the_spelling_of_a_class_does_not_depend_on_the_order_of_rows():
    assert read_labels(["1.0", "1", "a "], 3).tolist() == ["1", "1", "a "]
    assert read_labels(["1", "1.0", "a "], 3).tolist() == ["1", "1", "a "]
    assert read_labels(["1", 1, 0], 3).tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    ("y", "words"),
    [
        ([0.5, 1], "continuous"),
        ([math.inf, 1], "continuous"),
        (["a", 1], "mixes"),
        ([1], "2 rows"),
        (np.eye(2), "shape"),
    ],
)
def test_what_is_no_column_of_classes_is_refused(y, words):
    with pytest.raises(ValueError, match=words):
        read_labels(y, 2)


@pytest.mark.parametrize(
    ("y_true", "y_pred"),
    [
        (np.array([1, 0]), np.array([[1], [1]])),
        (np.array([1.0, math.nan]), np.array([1.0, math.nan])),
        (np.array([1, 2**53 + 1]), np.array([1.0, 2.0**53])),
        ([1, 0], ["1.0", pd.NA]),
        ([True, False], [1, 0.2]),
        (["a", "None"], ["a", None]),
        (["a", "?"], ["a", "?"]),
    ],
)
def test_wrong_rows(y_true, y_pred):
    assert wrong_rows(y_true, y_pred).tolist() == [False, True]


@pytest.mark.parametrize(("a", "b"), [("250.0", "250.00"), ("1", "True")])
def test_classes_stay_apart_in_a_test_set_that_holds_only_one_of_them(a, b):
    assert wrong_rows([a, a], [a, b], among=[a, b]).tolist() == [False, True]


def test_an_arff_class_of_na_among_numbers_is_missing(tmp_path):
    (tmp_path / "t").write_text("@relation r\n@attribute x real\n@attribute y {0,1,NA}\n@data\n1,0\n2,NA\n")
    with pytest.raises(ValueError, match="no label in 1 row, first at line 6"):
        pb.load_dataset(tmp_path / "t")


@pytest.fixture
def workbook(tmp_path):
    def save(*rows, saved=None, calculated=True):
        """A sheet with these rows below a clean one. `saved` is the type and the value of its formula in B3."""
        book, packed = openpyxl.Workbook(), io.BytesIO()
        book.calculation.fullCalcOnLoad = not calculated
        for row in [("x", "class"), (1, "a"), *rows]:
            book.active.append(row)
        book.save(packed)
        with zipfile.ZipFile(packed) as old, zipfile.ZipFile(tmp_path / "book.xlsx", "w") as new:
            for name in old.namelist():
                text = old.read(name).decode()
                if saved and name.endswith("sheet1.xml"):
                    before, _, rest = text.partition('<c r="B3"')
                    text = f'{before}<c r="B3" t="{saved[0]}"><f>B2</f><v>{saved[1]}</v>{rest[rest.index("</c>") :]}'
                new.writestr(name, text)
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize(
    ("cell", "words"), [*((e, "an error") for e in ERROR_CELLS), ("=B2", "a formula with no saved")]
)
def test_a_lost_cell_of_a_workbook_is_missing_and_its_row_is_kept(workbook, cell, words):
    path = workbook((cell, cell), (3, "b"))
    with pytest.warns(UserWarning, match=f"In 2 cells, first A3, {words}"):
        table = pb.read_table(path)
    np.testing.assert_array_equal(table["x"], [1, math.nan, 3])
    with pytest.raises(ValueError, match="no label in 1 row"):
        pb.score(table["class"], table["class"])
    with pytest.warns(UserWarning, match=words), pytest.raises(ValueError, match="no label in 1 row, first at line 3"):
        pb.load_dataset(path)


@pytest.mark.parametrize(
    ("saved", "value", "words"),
    [
        (("str", "a"), "a", None),
        (("str", ""), "?", None),
        (("e", "#N/A"), "?", "an error"),
        (("e", "#BUSY!"), "?", "an error"),
        (("n", "0"), "0", "never have been calculated"),
    ],
)
def test_a_formula_gives_its_saved_value(workbook, saved, value, words):
    with warnings.catch_warnings(record=True, action="always") as notes:
        table = pb.read_table(workbook((2, "=B2"), (3, "b"), saved=saved))
    assert table["class"].replace("", "?").fillna("?").tolist() == ["a", value, "b"]
    assert [words in str(note.message) for note in notes] == [True] * bool(words)


def test_zeros_from_a_program_that_calculates_nothing_are_missing(workbook):
    with pytest.warns(pb.ReadingNote, match="no saved value"):
        table = pb.read_table(workbook((2, "=B2"), (3, "b"), saved=("n", "0"), calculated=False))
    assert table["class"].tolist() == ["a", "?", "b"]
