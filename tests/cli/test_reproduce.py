import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest

from predbounds.cli import main
from predbounds.experiments.notebooks import resolve, select
from predbounds.experiments.reproduction import _publish

WRITE = "from pathlib import Path\nPath(output_dir, f'{name}.csv').write_text(repr(delta))"


@pytest.fixture
def notebook(tmp_path):
    parameters = "delta = 0.1\nname = 'a'\nfail = False\noutput_dir = 'output'"
    cells = [nbformat.v4.new_code_cell(source) for source in (parameters, WRITE, "assert not fail, 'on purpose'")]
    cells[0].metadata.tags = ["parameters"]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "mine.ipynb")
    return str(tmp_path / "mine.ipynb")


def reproduce(*arguments, cwd=None):
    command = [sys.executable, "-m", "predbounds", "reproduce", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True)


def test_a_run_is_recorded_and_a_failed_one_leaves_nothing_fresh(notebook, tmp_path):
    out = tmp_path / "out"
    command = [notebook, "--out", out]
    assert reproduce(*command, "-p", "delta", "1e-3").returncode == 0
    record = json.loads((out / "mine.record.json").read_text())
    assert (record["parameters"]["delta"], record["files"]) == (0.001, ["a.csv"])
    assert {"numpy", "predbounds"} <= set(record["versions"])
    assert len(record["data_sha256"]["votes"]) == 64

    failed = reproduce(*command, "-p", "fail", "true")
    assert failed.returncode == 1 and "on purpose" in failed.stderr
    assert (out / "a.csv").read_text() == "0.001"

    (out / "notebooks/mine.ipynb").chmod(0o600)
    assert reproduce(*command, "-p", "name", "b").returncode == 0
    assert [(path.name, path.stat().st_mode & 0o777) for path in out.glob("notebooks/*")] == [("mine.ipynb", 0o600)]
    assert [path.name for path in out.glob("*.csv")] == ["b.csv"]


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()], ids=["full disk", "Ctrl-C"])
def test_a_fault_while_writing_leaves_the_last_run_whole(tmp_path, monkeypatch, fault):
    stage, out = tmp_path / "stage", tmp_path / "out"
    before = {"a.csv": "old", "dropped.csv": "old", "n.record.json": '{"files": ["a.csv", "dropped.csv"]}'}
    for folder, files in ((out, before), (stage, {"a.csv": "new", "b.csv": "too much"})):
        folder.mkdir()
        for name, text in files.items():
            (folder / name).write_text(text)

    def write_bytes(path, content, write=Path.write_bytes):
        if content == b"too much":
            raise fault
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_bytes)
    with pytest.raises(type(fault)):
        _publish(stage, out, {"notebook": "n"})
    assert {path.name: path.read_text() for path in out.iterdir()} == before


def test_ctrl_c_stops_every_notebook_without_a_traceback(notebook, tmp_path):
    slow = nbformat.v4.new_code_cell("import time\nopen('started', 'w').close()\ntime.sleep(100)")
    nbformat.write(nbformat.v4.new_notebook(cells=[slow]), tmp_path / "slow.ipynb")
    process = subprocess.Popen(
        [sys.executable, "-m", "predbounds", "reproduce", "slow.ipynb", notebook],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits "ignore"
    )
    while process.poll() is None and not (tmp_path / "started").exists():
        time.sleep(0.1)
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate(timeout=60)[1]
    assert (process.returncode, "Traceback" in said, "memory" in said) == (130, False, False), said
    assert not list(tmp_path.glob("output/*.*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["04", "-p", "detla", "0.01"], "They have: datasets, delta"),
        (["04", "-p", "delta", "small"], "delta must be a value like 0.1"),
        (["04", "-p", "repeats", "2.5"], "repeats"),
        (["99"], "01_model"),
    ],
)
def test_bad_arguments_write_nothing(arguments, message, tmp_path, capsys):
    assert main(["reproduce", *arguments, "--out", str(tmp_path / "out")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "value"),
    [("car", ["car"]), ("car,votes", ["car", "votes"]), ("[car, 'my file.csv']", ["car", "my file.csv"])],
)
def test_a_parameter_goes_to_each_notebook_that_declares_it(text, value):
    model, trees = resolve(select(["1", "trees"]), "quick", {"datasets": text})
    assert "datasets" not in model
    assert (trees["datasets"], trees["repeats"]) == (value, 2)
