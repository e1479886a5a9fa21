"""`predbounds score` on losses, credit and clusters, and the note on guessing."""

from pathlib import Path

import pandas as pd
import pytest

import predbounds as pb

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
GUESS = "Always guessing the commonest class"
ANSWERS = "q,site,a,b\n" + "".join(f"q{i // 2},{'ns'[i >= 24]},{i % 4 / 4},1\n" for i in range(40))


@pytest.mark.parametrize(
    ("name", "words", "m", "mean", "upper"),
    [
        ("partial-credit.jsonl", "--credit correct", 4, 0.325, 0.860756),
        ("error-column.csv", "--loss error", 5, 0.2, pb.kl_upper(0.2, 2.995732 / 5)),
        ("repeated-questions.jsonl", "--correct correct --cluster question", 6, 2 / 9, 0.705783),
        ("repeated-questions.jsonl", "--credit correct --cluster question --id question", 6, 2 / 9, 0.705783),
    ],
)
def test_the_right_results(cli, name, words, m, mean, upper):
    result = cli("score", INPUTS / name, words, "--json")
    assert (result.json["m"], result.json["error_rate"], result.json["upper"]) == pytest.approx(
        (m, mean, upper), abs=1e-6
    )
    assert list(result.json) == list(pb.test_set_bound(0, 1).to_dict())
    assert len(result.err.splitlines()) == 1  # what was read, and no doubt


@pytest.mark.parametrize(
    ("name", "words", "flag"),
    [
        ("partial-credit.jsonl", "--correct correct", "--credit"),
        ("error-column.csv", "--correct error", "--loss"),
        ("error-column.csv", "--credit error", "Use --loss"),
        ("partial-credit.jsonl", "--loss correct", "Use --credit"),
        ("repeated-questions.jsonl", "--correct correct", "--cluster 'question'"),
        ("repeated-questions.jsonl", "--credit correct", "--cluster 'question'"),
        ("repeated-ids.jsonl", "--credit correct --id doc_id", "--cluster 'doc_id'"),
    ],
)
def test_doubts_name_the_way_out(cli, name, words, flag):
    assert flag in cli("score", INPUTS / name, words).err


@pytest.mark.parametrize(
    "cells", ["1 0.25 0", "1,0 0,25 0", "100% 25% 0%", "true .25 FALSE", "Yes .25 n", "1.0 2.5e-1 -0"]
)
def test_numbers_as_people_save_them(cli, file, cells):
    path = file("n;x\n" + "".join(f"{i};{cell}\n" for i, cell in enumerate(cells.split())))
    assert pb.Certificate.from_dict(cli("score", path, "--loss x --json").json) == pb.loss_bound([1, 0.25, 0])


@pytest.mark.parametrize("form", ["csv", "json", "parquet", "xlsx"])
def test_every_format_gives_the_librarys_certificate_and_refuses_a_gap(cli, tmp_path, form):
    table, path = pd.DataFrame({"q": [1, 1, 2], "x": [0.5, 1, 0.125], "gap": [0, None, 0]}), tmp_path / f"t.{form}"
    options = {"orient": "records"} if form == "json" else {"index": False}
    getattr(table, f"to_{form.replace('xlsx', 'excel')}")(path, **options)
    result = cli("score", path, "--credit x --cluster q --method betting --tried 3 --two-sided --delta 0.1 --json")
    expected = pb.loss_bound(1 - table["x"], clusters=table["q"], method="betting", tried=3, two_sided=True, delta=0.1)
    assert pb.Certificate.from_dict(result.json) == expected
    assert "has no loss at" in cli("score", path, "--loss gap").refusal
    assert "names no cluster at" in cli("score", path, "--loss x --cluster gap").refusal


@pytest.mark.parametrize(
    ("row", "words", "cause"),
    [
        ("b,1.01", "--loss x", "holds 1.01 at line 3, outside [0, 1]"),
        ("b,-0.1", "--credit x", "holds -0.1 at line 3, outside [0, 1]"),
        ("b,inf", "--loss x", "at line 3"),
        ("b,", "--loss x", "no loss at line 3. Score that row, or give it the worst loss, 1"),
        ("b,NA", "--credit x", "no credit at line 3. Score that row, or give it the worst credit, 0"),
        ("b,pass", "--credit x", "'pass' at line 3, which is no number"),
        (",1", "--loss x --cluster q", "names no cluster at line 3"),
        ("NA,1", "--correct x --cluster q", "If 'NA' is a cluster's name"),
        ("b,1", "--loss x --credit x", "one of --correct, --loss and --credit"),
        ("b,1", "--loss x --truth q", "one of --correct, --loss and --credit"),
        ("b,1", "--loss x --loss X", "named twice"),
        ("b,1", "--loss x --cluster x", "named twice"),
        ("b,1", "--loss x --cluster q --by q", "named twice"),
        ("b,1", "--correct x --method kl", "--method is for"),
    ],
)
def test_bad_input_gets_one_line(cli, file, row, words, cause):
    assert cause in cli("score", file(f"q,x\na,0\n{row}\nc,0\n"), words).refusal


def test_labels_in_clusters_however_they_are_spelt(cli, file):
    path = file("patient,truth,guess\n1,a,a\n1.0,a,b\n1,b,\n1,b,b\n2,b,b\n")
    result = cli("score", path, "--truth truth --predicted guess --cluster patient --json")
    assert (result.json["m"], result.json["error_rate"]) == (2, 0.25)
    assert "The clusters have 1 to 4 rows" in result.err
    assert "'b', is wrong on 25.00% of these rows, with each cluster weighted equally" in result.err


def test_an_id_may_repeat_in_its_cluster_but_not_in_two(cli, file):
    path = file("passage,id,run,x\na,1,r,0\na,1,r,1\nb,2,r,0\nc,2,s,0\n")
    words = "score", path, "--loss x --cluster passage --id id"
    assert "'id' repeats across clusters in 1 row, first with '2' at line 5" in cli(*words).refusal
    assert cli(*words, "--by run").status == 0


def test_a_larger_unit_is_refused_and_a_samples_number_is_not(cli, file):
    path = file("doc_id,q,sample_id,x\n" + "".join(f"{i // 24},{i // 12},{i % 12},0\n" for i in range(240)))
    err = cli("score", path, "--loss x --cluster q").refusal
    assert "--cluster 'doc_id'" in err and "sample_id" not in err
    assert "repeats" not in cli("score", path, "--loss x --cluster doc_id").err


def test_models_and_groups_share_delta_and_get_no_paired_tests(cli, file, tmp_path):
    words = "score", file(ANSWERS), "--loss a --loss b --cluster q --by site --tried 3"
    result = cli(*words, "--json --plot", tmp_path / "bounds.svg")
    found = [(c["group"], c["column"], c["m"], c["tried"]) for c in result.json["certificates"]]
    assert found == [("n", "a", 12, 12), ("n", "b", 12, 12), ("s", "a", 8, 12), ("s", "b", 8, 12)]
    expected = pb.loss_bound([0.125, 0.625] * 6, tried=12, two_sided=True)
    first = result.json["certificates"][0]
    assert (first["lower"], first["upper"]) == pytest.approx((expected.lower, expected.upper))
    assert result.json["comparisons"] == [] and "no paired tests" in result.err
    assert "expected loss" in (tmp_path / "bounds.svg").read_text()
    text = cli(*words).out
    assert text.splitlines()[1].split()[:5] == ["n", "a", "24", "12", "0.3750"]
    assert "no paired tests" in text and "every group that can occur" in text and "true error" not in text


def test_a_cluster_in_two_groups_counts_in_each(cli):
    result = cli("score", INPUTS / "repeated-ids.jsonl", "--correct correct --cluster doc_id --by filter --json")
    assert [c["upper"] for c in result.json["certificates"]] == [
        pytest.approx(pb.loss_bound([0.2] * 10, tried=2).upper)
    ] * 2
    assert "paired" not in result.err and "clusters have" not in result.err


@pytest.mark.parametrize(
    ("words", "unit"),
    [
        ("--correct correct", "example"),
        ("--credit correct", "example"),
        ("--credit correct --cluster doc_id", "cluster"),
    ],
)
def test_every_bound_by_group_says_when_groups_may_share_draws(cli, words, unit):
    words = "score", INPUTS / "repeated-ids.jsonl", words
    assert f"no {unit} can be in two groups, or every group that can occur" in cli(*words, "--by filter").out
    assert "group" not in cli(*words).out


@pytest.mark.parametrize("title", ["", "Results\n\n"])
@pytest.mark.parametrize("losses", ["0.25 0.5 0.125 0.75", "0.25 0.5 0 1 0.125 0.75", "0 0.5 0 1 0 0.75"])
def test_one_column_may_have_decimal_commas(cli, file, title, losses):
    text = "\n".join(["loss", *losses.split() * 5])
    clean = cli("score", file(text), "--loss loss").out
    assert "at most" in clean and cli("score", file(title + text.replace(".", ",")), "--loss loss").out == clean


def test_one_column_may_end_with_a_separator(cli, file):
    text = "loss\n" + "0.2\n0.5\n" * 10
    clean = cli("score", file(text), "--loss loss").out
    assert "at most" in clean and cli("score", file(text.replace("\n", ",\n")), "--loss loss").out == clean


def test_a_title_that_names_the_column_is_no_header_of_its_own(cli, file):
    clean = cli("score", file("n,loss\n" + "0,1\n0,0\n" * 10), "--loss loss").out
    assert "at most" in clean and cli("score", file("Loss\nn,loss\n" + "0,1\n0,0\n" * 10), "--loss loss").out == clean


def test_fail_above_gates_on_the_bound(cli, file):
    words = "score", file("x\n" + "0.2\n0.3\n" * 50), "--loss x --fail-above 0.3"
    assert (cli(*words).status, cli(*words, "--method betting").status) == (1, 0)


@pytest.mark.parametrize(("rare", "noted"), [(0, True), (5, True), (6, False), (50, False)])
def test_guessing_is_pointed_out_when_the_bound_is_no_lower_than_its_error(cli, file, rare, noted):
    path = file(
        "truth,guess\n" + "ill,ill\n" * rare + "well,well\n" * (199 - rare) + "well,ill\n"
    )  # at most 5.5 in 200
    result = cli("score", path, "--truth truth --predicted guess --delta 0.025 --json")
    assert (f"{GUESS}, 'well', is wrong on {rare / 200:.2%} of these rows" in result.err) == noted
    assert pb.Certificate.from_dict(result.json) == pb.test_set_bound(1, 200, delta=0.025)


def test_guessing_is_judged_for_each_model_and_group(cli, file):
    path = file("site,truth,good,lazy\n" + "n,x,x,x\nn,y,y,x\n" * 50 + "s,x,x,x\ns,y,y,y\n" * 50)
    words = "score", path, "--truth truth --predicted good lazy"
    (note,) = [line for line in cli(*words, "--by site").err.splitlines() if GUESS in line]
    assert note.startswith("note: In n:") and "'lazy'" in note and "'good'" not in note
    assert GUESS not in cli(*words, "--by truth").err


def test_certify_points_out_guessing_by_the_same_rule(cli, file):
    path = file("x,class\n" + "".join(f"{i % 7},{'ill' if i % 20 == 0 else 'well'}\n" for i in range(200)))
    err = cli("certify", path, "--learner id3 --json").err
    assert f"{GUESS}, 'well', is wrong on 5.00%" in err and "100/0 bound" in err and "80/20 bound" in err
    assert GUESS not in cli("certify votes --learner id3").err
