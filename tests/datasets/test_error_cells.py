"""A spreadsheet's error among numbers is a gap, and certificates that took it for a value still verify."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import predbounds as pb
from predbounds.cli import main
from predbounds.datasets.schema import draw_set_aside, open_schema

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
STRAY = INPUTS / "stray-cell.csv"
ROW = 50  # line 52
pytestmark = pytest.mark.filterwarnings("ignore:.*(holds a spreadsheet's error|an error such as)")


def certify(capsys, *words):
    assert main(["certify", *map(str, words)]) == 0
    return capsys.readouterr()


def test_the_column_is_numeric_with_one_gap():
    income = pb.load_dataset(STRAY).X["income"]
    assert (income.dtype, list(income.index[income.isna()])) == (float, [ROW])


@pytest.mark.parametrize(("seed", "set_aside"), [(None, None), (0, True), (1, False)])
def test_one_note_and_the_same_report_as_with_a_blank(capsys, tmp_path, seed, set_aside):
    assert seed is None or (ROW in draw_set_aside(80, seed)) == set_aside
    blank, words = tmp_path / "blank.csv", ["--target=outcome", *([] if seed is None else ["--seed", seed])]
    blank.write_text(STRAY.read_text().replace("#DIV/0!", ""))
    report, notes = certify(capsys, STRAY, *words)
    assert (report, "") == certify(capsys, blank, *words)
    assert notes.count("\n") == 1 and "'#DIV/0!' at line 52" in notes


def test_a_stray_word_does_not_make_measurements_an_id(capsys, tmp_path):
    (tmp_path / "word.csv").write_text(STRAY.read_text().replace("#DIV/0!", "unknown"))
    notes = certify(capsys, tmp_path / "word.csv", "--learner", "id3").err
    assert "line 52 holds 'unknown'" in notes and "--ignore" not in notes


def test_an_error_is_a_gap_to_a_learner_whatever_the_other_rows_hold():
    X = pd.DataFrame({"x": ["1.5", "#DIV/0!"], "word": ["a", "#DIV/0!"]})
    assert open_schema(X, [0, 1]).columns == {"x": "numeric", "word": ("#DIV/0!", "a")}


@pytest.mark.parametrize(("name", "column"), [("stray-cell", "income"), ("error-as-value", "ratio")])
def test_a_certificate_that_lists_the_error_as_a_value_verifies_with_a_warning(name, column, tmp_path):
    saved, path = INPUTS / f"{name}.v1.json", INPUTS / f"{name}.csv"
    claim = pb.load_certificate(saved)
    assert "#DIV/0!" in claim.tree.schema.columns[column]
    text = pd.read_csv(path, dtype=str, na_filter=False)
    text.to_excel(tmp_path / "book.xlsx", index=False)
    by_pandas = pb.Dataset(text.drop(columns="outcome"), text["outcome"])
    for data in (path, tmp_path / "book.xlsx", by_pandas):
        with pytest.warns(UserWarning, match=f"categories of '{column}'.*taken on trust"):
            assert pb.verify(saved, data).upper == pytest.approx(claim.certificate.upper, rel=1e-11)


def test_an_error_among_words_is_a_category_that_needs_no_trust(tmp_path):
    pd.DataFrame({"word": ["a", "#REF!"] * 50, "y": [0, 1] * 50}).to_csv(tmp_path / "words.csv", index=False)
    data = pb.load_dataset(tmp_path / "words.csv")
    learner = pb.ID3Classifier(random_state=0).fit(data.X, data.y)
    pb.save_certificate(learner, tmp_path / "tree.json")
    assert "#REF!" in pb.load_certificate(tmp_path / "tree.json").tree.schema.columns["word"]
    assert pb.verify(tmp_path / "tree.json", data).upper == learner.certificate_.upper  # a warning would fail


@pytest.mark.filterwarnings("ignore:The file lists numbers")
def test_such_a_certificate_is_checked_against_the_data_as_it_stands(tmp_path):
    table = pd.read_csv(INPUTS / "error-as-value.csv", dtype=str, na_filter=False)
    table.loc[max(set(range(0, 100, 5)) - set(draw_set_aside(100, 0))), "ratio"] = "2.0"
    table.to_csv(tmp_path / "changed.csv", index=False)
    with pytest.raises(pb.RejectedClaim, match="claims errors"):
        pb.verify(INPUTS / "error-as-value.v1.json", tmp_path / "changed.csv")
    forged = json.loads((INPUTS / "stray-cell.v1.json").read_text())
    forged["schema"]["columns"]["age"] = ["#DIV/0!"]  # no set-aside row holds it
    (tmp_path / "forged.json").write_text(json.dumps(forged))
    with pytest.raises(pb.RejectedClaim, match="set-aside rows"):
        pb.verify(tmp_path / "forged.json", STRAY)


def test_reading_scoring_and_verifying_need_no_scikit_learn():
    program = (
        "import sys, predbounds as pb; pb.verify(*sys.argv[1:]); y = pb.read_table(sys.argv[2])['outcome'];"
        "pb.score(y, y); assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, INPUTS / "stray-cell.v1.json", STRAY], check=True)
