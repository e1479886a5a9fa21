import json
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def reproduce(*arguments, cwd):
    command = [sys.executable, "-m", "predbounds", "reproduce", "--profile", "quick", *arguments]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    reproduce(cwd=folder)
    return folder / "output"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_each_notebook_makes_the_committed_figures_with_their_tables(path, output):
    made, committed = (
        json.loads((folder / f"{path.stem}.record.json").read_text()) for folder in (output, ROOT / "figures")
    )
    assert made["files"] == committed["files"]
    assert committed["profile"] == "paper"
    figures = [name for name in made["files"] if name.endswith(".png")]
    assert figures
    assert all(len(pd.read_csv((output / name).with_suffix(".csv"))) for name in figures)


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("**/[!.]*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_are_stored_without_outputs(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    assert ".ipynb_checkpoints" in path.parts or not any(cell.get("outputs") for cell in cells)


def test_the_same_seed_gives_the_same_tables_and_a_change_is_reported(output, tmp_path):
    difference = runpy.run_path(str(ROOT / "scripts/compare_tables.py"))["difference"]
    reproduce("04", "-p", "n_jobs", "2", cwd=tmp_path)
    tables = list((tmp_path / "output").glob("*.csv"))
    assert len(tables) == 5
    assert all(path.read_bytes() == (output / path.name).read_bytes() for path in tables)
    original = output / "04_occam_vs_holdout.csv"
    for shift, differs in ((1e-7, False), (1e-2, True)):
        pd.read_csv(original).eval(f"upper = upper + {shift}").to_csv(tmp_path / "moved.csv", index=False)
        assert bool(difference(original, tmp_path / "moved.csv", 1e-4)) == differs


def test_a_users_file_serves_as_a_data_set(tmp_path):
    (tmp_path / "mine.csv").write_text((ROOT / "data/postop.csv").read_text().replace(",", ";"))
    settings = [word for name in ("datasets", "path_datasets", "example") for word in ("-p", name, "mine.csv")]
    reproduce("04", *settings, "-p", "formats", "pdf,tex", cwd=tmp_path)
    assert "mine" in (tmp_path / "output/04_occam_vs_holdout.tex").read_text()
    assert "mine.csv" in json.loads((tmp_path / "output/04_trees.record.json").read_text())["data_sha256"]


def test_html_export(output, tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "scripts/export_html.py", output / "notebooks", tmp_path],
        check=True,
        capture_output=True,
    )
    index = (tmp_path / "index.html").read_text()
    for path in NOTEBOOKS:
        assert f'href="{path.stem}.html"' in index
        assert "data:image/png" in (tmp_path / f"{path.stem}.html").read_text(encoding="utf-8")
