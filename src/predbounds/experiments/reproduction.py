"""Running notebooks through papermill, so that only a run that succeeds leaves figures."""

import json
import logging
import os
import re
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from .._files import check_writable, make_folder, shipped_folder, whole_file
from .._messages import note, suspect
from .._record import versions
from .notebooks import Notebook, resolve, select


def reproduce(wanted: Sequence[str], out: str, executed: str | None, profile: str, given: Mapping[str, str]) -> int:
    """Run the notebooks in turn. Returns 1 if any fails."""
    folder = Path(os.path.realpath(out))
    notebooks = select(wanted)
    if lacking := [n for notebook in notebooks for n in notebook.needs if not os.path.exists(_record_path(folder, n))]:
        notebooks = select([*wanted, *lacking] if wanted else [])  # first make the tables that these read
    parameters = resolve(notebooks, profile, given)
    if not (find_spec("ipykernel") and find_spec("papermill")):
        raise ValueError('reproduce needs the notebooks extra. In a clone, run: pip install ".[notebooks]"')
    copies = Path(os.path.realpath(executed)) if executed else folder / "notebooks"
    for notebook in notebooks:
        if notebook.path == copies / notebook.path.name:
            raise ValueError(f"The executed copy would overwrite {notebook.path}. Choose another --out or --executed.")
    make_folder(folder)
    make_folder(copies)
    for notebook in notebooks:
        remade = [folder / name for name in _last_files(folder, notebook.name) if (folder / name).exists()]
        for path in (_record_path(folder, notebook.name), *_copy_paths(copies, notebook), *remade):
            check_writable(path)

    failed: list[str] = []
    start = time.perf_counter()
    for number, (notebook, values) in enumerate(zip(notebooks, parameters, strict=True), 1):
        label = f"[{number}/{len(notebooks)}] {notebook.name}"
        fault = "a notebook that it reads from failed" if set(failed) & set(notebook.needs) else None
        if fault := fault or _run(notebook, values, profile, folder, copies, label):
            print(f"{label} failed, and wrote no figure: {fault}", file=sys.stderr)
            failed.append(notebook.name)
    done = len(notebooks) - len(failed)
    print(f"{done} of {len(notebooks)} notebooks ran, in {time.perf_counter() - start:.0f} s. Figures are in {out}.")
    return int(bool(failed))


def _run(
    notebook: Notebook, values: dict[str, Any], profile: str, folder: Path, copies: Path, label: str
) -> str | None:
    """Run one notebook into a scratch folder, and publish what it wrote. Returns the fault, if any."""
    import papermill
    from nbclient.exceptions import DeadKernelError

    from .kernel import OwnKernel

    for logger in ("papermill", "asyncio"):  # asyncio would print the traceback of a cell that Ctrl-C stopped
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    finished, unfinished = _copy_paths(copies, notebook)
    with tempfile.TemporaryDirectory() as scratch:
        stage, journal = Path(scratch, "figures"), Path(scratch, "journal")
        stage.mkdir()
        journal.touch()
        folders = {"output_dir": str(stage), "results_dir": str(folder)}
        settings = {name: value for name, value in (notebook.defaults | values).items() if name not in folders}
        try:
            executed = papermill.execute_notebook(
                *(re.sub("[{}]", r"\g<0>\g<0>", str(path)) for path in (notebook.path, unfinished)),  # it formats them
                parameters=values | {name: path for name, path in folders.items() if name in notebook.defaults},
                kernel_name="python3",
                kernel_manager_class=OwnKernel,
                extra_arguments=[f"--IPKernelApp.code_to_run={_first_code(notebook, settings, folder, journal)}"],
                language="python",
                progress_bar={"desc": label, "mininterval": 1},
                request_save_on_cell_execute=False,
            )
        except papermill.PapermillExecutionError as error:
            return f"{error.ename}: {error.evalue}\nSee {unfinished}"
        except DeadKernelError:
            return "its kernel died, perhaps for lack of memory"
        with whole_file(finished) as draft:
            draft.write_bytes(unfinished.read_bytes())
        unfinished.unlink()
        # No date, so that an unchanged run changes no file.
        record = {"notebook": notebook.name, "profile": profile, "parameters": settings}
        record |= {"versions": versions("matplotlib", "papermill"), "data_sha256": _files_read(journal, stage)}
        _publish(stage, folder, record | {"warnings": _relay_warnings(executed, notebook.name)})
    return None


def _first_code(notebook: Notebook, settings: dict[str, Any], folder: Path, journal: Path) -> str:
    """What the kernel runs first. It imports from beside the notebook, and watches where the user's data may be."""
    words = [word for value in settings.values() for word in (value if isinstance(value, list | tuple) else [value])]
    named = [word for word in words if isinstance(word, str) and os.path.exists(word)]
    places = tuple(os.path.abspath(str(p)) for p in (journal, os.curdir, notebook.path.parent, folder, *named))
    home = str(notebook.path.parent)
    return f"__import__('predbounds._record')._record.watch{places!r}; __import__('sys').path.insert(0, {home!r})"


def _files_read(journal: Path, stage: Path) -> dict[str, str]:
    """Their checksums: a shipped table's by its name, and any other's by its path from the user's folder."""
    found, shipped = {}, shipped_folder("data")
    for path, digest in map(json.loads, journal.read_bytes().splitlines()):
        if (path := Path(path)).is_relative_to(shipped):
            found[path.stem] = digest
        elif not path.is_relative_to(stage):
            shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
            found[shown.as_posix() if path.exists() else path.name] = digest  # a scratch folder's name is random
    return dict(sorted(found.items()))


def _relay_warnings(executed: Any, name: str) -> list[str]:
    """The notebook's notes and warnings, which would otherwise stay inside it. Returns those on validity."""
    printed = "".join(shown.get("text", "") for cell in executed.cells for shown in cell.get("outputs", ()))
    for message in dict.fromkeys(re.findall(r": ReadingNote: (.*)", printed)):
        note(f"{name}: {message}")
    messages = list(dict.fromkeys(re.findall(r": ValidityWarning: (.*)", printed)))
    for message in messages:
        suspect(f"{name}: {message}")
    return messages


def _publish(stage: Path, folder: Path, record: dict[str, Any]) -> None:
    """Write all of a run's files, then rename them, and only then delete those that it has not remade."""
    files = sorted(file.relative_to(stage).as_posix() for file in stage.rglob("*") if file.is_file())
    old = _last_files(folder, record["notebook"])
    with ExitStack() as drafts:
        draft = drafts.enter_context(whole_file(_record_path(folder, record["notebook"])))  # renamed last
        draft.write_text(json.dumps(record | {"files": files}, indent=1, default=repr) + "\n", encoding="utf-8")
        for name in files:
            make_folder((folder / name).parent)
            drafts.enter_context(whole_file(folder / name)).write_bytes((stage / name).read_bytes())
    for path in (folder / name for name in old):
        remade = (path.samefile(folder / name) for name in files)  # on some disks the old A.csv is the new a.csv
        if path.is_file() and path.resolve().is_relative_to(folder) and not any(remade):
            path.unlink()


def _last_files(folder: Path, notebook: str) -> list[str]:
    path = _record_path(folder, notebook)
    return json.loads(path.read_bytes())["files"] if os.path.exists(path) else []


def _copy_paths(copies: Path, notebook: Notebook) -> tuple[Path, Path]:
    """Where the executed notebook goes if it succeeds, and if it fails."""
    return copies / notebook.path.name, copies / f"{notebook.name}.failed.ipynb"


def _record_path(folder: Path, notebook: str) -> Path:
    return folder / f"{notebook}.record.json"
