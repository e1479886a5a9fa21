"""Rewrite notebooks/assignments, which the chapters link to: notebooks/coursework without its solutions."""

import shutil
from pathlib import Path

import nbformat
from nbgrader.preprocessors import ClearHiddenTests, ClearMarkScheme, ClearSolutions

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


def write_copies(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    shutil.copy(NOTEBOOKS / "coursework/checks.py", folder)
    for solved in NOTEBOOKS.glob("coursework/*.ipynb"):
        notebook = nbformat.read(solved, as_version=4)
        for step in (ClearSolutions(), ClearHiddenTests(), ClearMarkScheme()):
            notebook, _ = step.preprocess(notebook, {})
        nbformat.write(notebook, folder / solved.name)


if __name__ == "__main__":
    write_copies(NOTEBOOKS / "assignments")
