from pathlib import Path

import pytest

import predbounds as pb

WARD = "outcome,age\nill,70\nwell,31\nwell,31\n"


@pytest.fixture
def root(tmp_path):
    for folder in ("src/predbounds", "notebooks", "copies/deeper"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "ward.csv").write_text(WARD)
    return tmp_path


@pytest.mark.parametrize("folder", ["notebooks", "copies"])
def test_a_file_is_found_at_the_projects_root_or_beside_the_notebook(root, folder, monkeypatch):
    monkeypatch.chdir(root / folder)
    Path("near.csv").write_text(WARD)
    reading = {name: {"target": "outcome"} for name in (root / "ward.csv", "near.csv")}
    found = pb.load_datasets(["ward.csv", "pima", "near.csv"], reading)
    assert [(data.name, data.y.name) for data in found] == [("ward", "outcome"), ("pima", "class"), ("near", "outcome")]

    with pytest.raises(FileNotFoundError) as error:
        pb.load_datasets("lost.csv")
    assert all(str(place / "lost.csv") in str(error.value) for place in (root, root / folder))
    Path("ward.csv").write_text(WARD)
    with pytest.raises(ValueError, match="could mean"):
        pb.load_datasets("ward.csv")


def test_no_other_folder_looks_in_its_parent(root, monkeypatch):
    (root / "copies/ward.csv").write_text(WARD)
    monkeypatch.chdir(root / "copies/deeper")
    with pytest.raises(FileNotFoundError):
        pb.load_datasets("ward.csv")


def test_each_table_has_its_own_name_and_none_borrows_a_published_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = ["wine.red.csv", "wine.white.csv", "votes.csv", "dig1.csv"]
    for name in files:
        Path(name).write_text("age,class\n70,ill\n31,well\n")
    names = [data.name for data in pb.load_datasets([*files, "votes", "./votes.csv"])]
    assert names == ["wine.red.csv", "wine.white.csv", "your votes", "your dig1", "votes"]


def test_a_slip_in_reading_is_not_ignored(root, monkeypatch):
    monkeypatch.chdir(root)
    with pytest.raises(FileNotFoundError, match="wards"):
        pb.load_datasets("ward.csv", {"wards.csv": {"target": "outcome"}})
    with pytest.raises(ValueError, match="must map each file"):
        pb.load_datasets("ward.csv", {"target": "outcome"})
