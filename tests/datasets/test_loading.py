"""A name or a path gives features, a checked target, and a schema only if one was declared."""

from pathlib import Path

import pytest

import predbounds as pb

INPUTS = Path(__file__).parents[1] / "data" / "inputs"
ARFF = """@relation weather
@attribute outlook {sunny, 'very wet', never}
@attribute floors {1, 2}
@attribute heat numeric
@attribute play {0, 1}
@data
sunny,1,85,0
'very wet',2,?,1
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return pb.load_dataset(tmp_path / "table.csv", **options)

    return load


def test_the_uci_style_file():
    with pytest.warns(UserWarning, match="Skipped 1 line|no header|full stop|last column"):
        data = pb.load_dataset(INPUTS / "uci-style.data")
    assert data.X.shape == (4, 3)
    assert data.X.iloc[0].tolist() == ["red", "small", "?"]
    assert data.y.tolist() == ["yes", "no", "yes", "no"]
    assert data.schema is None


def test_arff_with_dense_and_sparse_rows():
    data = pb.load_dataset(INPUTS / "mixed.arff")
    assert data.X.fillna(-1).to_dict("list") == {
        "leaf size": ["small", "very large", "small", "small"],
        "height": [1.5, 2.5, -1, 3],
    }
    assert (data.y.tolist(), data.schema.origin) == (["no", "yes", "no", "yes"], "file")


def test_libsvm():
    data = pb.load_dataset(INPUTS / "dense.libsvm")
    assert data.X.to_dict("list") == {"x1": [0.5, 0.1, 0.7, 0.2], "x2": [1, 0, 1, 0], "x3": [0, 1, 0, 1]}
    assert (data.y.tolist(), data.schema) == ([1, -1, 1, -1], None)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("name", "target", "cause"),
    [
        ("orange.tab", "kind", "Line 2 starts Orange's two rows"),
        ("r-table.txt", "kind", "row names"),
        ("nested.json", "label", "records are under the key 'results'"),
        ("by-index.json", "label", "orient='index'"),
    ],
)
def test_another_programs_layout_is_refused_by_name(name, target, cause, named):
    with pytest.raises(ValueError, match=cause):
        pb.load_dataset(INPUTS / name, target=target if named else None)


def test_a_header_that_looks_like_an_example_is_never_a_class():
    with pytest.raises(ValueError, match="header=True"):
        pb.load_dataset(INPUTS / "letter-header.csv")
    for option in ({"header": True}, {"target": "answer"}):
        assert pb.load_dataset(INPUTS / "letter-header.csv", **option).y.tolist() == ["yes", "no", "yes", "no"]


def test_the_target_is_the_named_column_or_else_the_last(load):
    with pytest.warns(pb.ReadingNote, match="'c' as the target, because it is the last column. It has 2 .* target= "):
        assert load("a,b,c\n1,x,y\n2,x,z\n").y.name == "c"
    assert load("a,b,Label\n1,x,y\n").y.name == "Label"
    assert load("a,B ,c\n1,x,y\n", target="b").y.name == "B"
    with pytest.warns(UserWarning, match="Took 'Class' as the target"):
        assert list(load("Class,b,c\nx,1,2\n").X) == ["b", "c"]


def test_only_named_columns_are_left_out(load):
    assert list(load("id,a,y\n1,2,x\n").X) == ["id", "a"]
    assert list(load("id,a,y\n1,2,x\n", ignore="ID").X) == ["a"]


@pb.trust("labels")
def test_gap_words_are_classes(load):
    assert load("a,y\n1,NA\n2,None\n3,null\n4,mild\n").y.tolist() == ["NA", "None", "null", "mild"]


def test_a_whole_number_is_one_class_however_it_is_spelt(load):
    assert load("a,y\n1,1.0\n2,1\n3,0.000e+00\n").y.tolist() == [1, 1, 0]


def test_classes_that_look_alike_are_kept_apart_and_pointed_out(load):
    with pytest.warns(UserWarning, match="both 'yes' and 'Yes.'"):
        assert load("a,y\n1,yes\n2,no\n3,Yes.\n").y.nunique() == 3


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("a,y\n1,x\n2,\n", {}, "no label in 1 row, first at line 3"),
        ("a,y\n1,x\n2,?\n", {}, "no label in 1 row"),
        ("a,y\n1,0.5\n2,1.7\n3,2.25\n", {}, "continuous"),
        ("a;y\n1;0,5\n2;1,7\n3;2,25\n", {}, "continuous"),
        ("a,y\n" + "".join(f"1,{1000 + i}\n" for i in range(30)), {}, "continuous or an id"),
        ("a,y\n1,x\n", {"target": "z"}, "no column 'z'. The columns are 'a', 'y'"),
        ("a,y\n1,x\n", {"target": "y", "ignore": ["y"]}, "cannot be ignored"),
        ("y\n1\n2\n", {}, "a target and a feature"),
        (ARFF + "cloudy,1,3,0\n", {}, "Line 9: .*cloudy not found"),
        (ARFF + "% late\nsunny,1,3,?\n", {}, "no label in 1 row, first at line 10"),
        ("y,a\nx,1\nz,\n", {}, "If 'a' is not the target, name that with target="),
        ("y,a\nx,0.5\nz,1.7\nx,2.25\n", {}, "continuous.* If 'a' is not the target, name that with target="),
        ("a,y\n1,x\n2,\n", {"target": "y"}, "labelled examples only.$"),
    ],
)
def test_what_is_no_classification_problem_is_refused(load, text, options, words):
    with pytest.raises(ValueError, match=words):
        load(text, **options)


def test_arff_declares_a_schema_that_does_not_depend_on_its_rows(load):
    data = load(ARFF)
    columns = {"outlook": ["sunny", "very wet", "never", "?"], "floors": ["1", "2", "?"], "heat": "numeric"}
    assert data.schema == pb.Schema(columns, ["0", "1"]) == load(ARFF + "?,?,1,0\n").schema
    assert data.X["floors"].tolist() == ["1", "2"]
    assert data.y.tolist() == ["0", "1"]


def test_arff_with_free_text_declares_no_schema(load):
    with pytest.warns(UserWarning, match="no values for 'floors'"):
        assert load(ARFF.replace("{1, 2}", "string")).schema is None


def test_a_shipped_set_may_be_given_another_target():
    data = pb.load_dataset("votes", target="crime", ignore=["immigration"])
    assert data.y.name == "crime"
    assert data.schema.names == list(data.X)
    assert "class" in data.X and "immigration" not in data.X


def test_an_unknown_name_lists_the_shipped_sets():
    with pytest.raises(ValueError, match=r"neither a file nor.*votes"):
        pb.load_dataset("vots")
