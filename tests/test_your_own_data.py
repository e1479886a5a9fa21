"""Chapter 7 as a reader runs it: on a file of their own, from a terminal and from JupyterLab's folder."""

import json
import shlex
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import predbounds as pb
from predbounds.cli import main

NOTEBOOK = Path(__file__).parents[1] / "notebooks/07_your_own_data.ipynb"


def ward():
    rng = np.random.default_rng(0)
    fever = rng.choice(["no", "yes"], 120)
    outcome = np.where((fever == "yes") ^ (rng.random(120) < 0.1), "ill", "well")
    columns = {"ticket": range(120), "patient_id": rng.permutation(900)[:120], "fever": fever, "outcome": outcome}
    return pd.DataFrame(columns)


@pytest.mark.extended
def test_from_a_terminal_with_a_column_ignored_and_a_header_that_lists_values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kinds = {"ticket": "integer", "patient_id": "integer", "fever": "{no,yes}", "outcome": "{ill,well}"}
    header = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    file = tmp_path / "my ward.arff"
    file.write_text(f"@relation ward\n{header}@data\n{ward().to_csv(index=False, header=False)}")
    settings = ["-p", "path", file.name, "-p", "ignore", "ticket"]
    reproduce = [sys.executable, "-m", "predbounds", "reproduce", "7", "--profile", "quick", "--out", "."]
    done = subprocess.run([*reproduce, *settings], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    cells = json.loads((tmp_path / "notebooks" / NOTEBOOK.name).read_bytes())["cells"]
    printed = "".join("".join(output.get("text", "")) for cell in cells for output in cell.get("outputs", ()))
    assert "Left out column 'patient_id'" in printed and "Left out column 'ticket'" not in printed
    saved = pb.load_certificate(tmp_path / "07_certificate.json")
    assert list(saved.tree.schema.columns) == ["fever"]
    assert not saved.tree.schema.closed
    assert saved.seed == pb.load_dataset(file, ignore=["ticket", "patient_id"]).default_seed()
    assert f"Verified. {saved.certificate}" in printed
    (for_the_sceptic,) = [line for line in printed.splitlines() if line.startswith("predbounds verify")]
    assert main(shlex.split(for_the_sceptic)[1:]) == 0


@pytest.mark.extended
def test_in_jupyterlab_the_cells_can_be_rerun_on_a_file_at_the_projects_root(tmp_path, monkeypatch, capsys):
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)  # the chapter sets its own
    cells = json.loads(NOTEBOOK.read_bytes())["cells"]
    parameters, *code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    kernel = {}
    exec("\n".join([parameters, "effort = 0.01", *code]), kernel)
    kernel["scratch"].cleanup()
    assert tempfile.gettempdir() not in capsys.readouterr().out
    assert (kernel["path"], kernel["seed"], kernel["ignore"]) == ("", None, [])

    ward().to_csv(tmp_path / "ward.csv", index=False)
    exec("\n".join(["path, ignore, delta = 'ward.csv', ['ticket', 'patient_id'], '1e-3'", *code]), kernel)
    assert kernel["verified"].delta == 0.001
    assert pb.load_certificate("output/07_certificate.json").seed == kernel["data"].default_seed()
    assert list(kernel["data"].X) == ["fever"]


def test_likely_ids():
    X = pd.DataFrame(
        {
            "serial": range(20, 0, -1),
            "code": [f"A{i}" for i in range(20)],
            "wardId": [1, 2] * 10,
            "paid": [1, 2] * 10,
            "salary": np.arange(20) ** 2,
            "weight": [*map(str, np.arange(19) / 7), "unknown"],
            "blank": pd.array([None] * 20, dtype="Int64"),
        }
    )
    data = pb.Dataset(X, [0, 1] * 10)
    assert data.likely_ids() == ["serial", "code", "wardId"]
    assert data.take(range(9)).likely_ids() == ["wardId"]
