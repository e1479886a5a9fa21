"""Build the book from notebooks that papermill has executed: build_book.py EXECUTED OUT.

The chapters and the manual are plain Markdown, so that they also read well in JupyterLab and in the repository. This
gathers them in a scratch folder, in the form that Sphinx wants, and builds with warnings as errors.
"""

import base64
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import nbformat
from nbformat.v4 import new_markdown_cell
from sphinx.cmd.build import build_main

import predbounds as pb

ROOT = Path(__file__).resolve().parents[1]
LINK = re.compile(r"\[((?:[^][]|\[[^][]*\])*)\]\((?!\w+:)([\w./-]*)(#[^)\s]*)?\)")
THEOREM = re.compile(r"^> \*\*([^*]+?)\.?\*\* ?(.*(?:\n>.*)*)", re.M)
NUMBERED = re.compile(r"(?:Definition|Theorem|Lemma|Corollary) \d+\.\d+")
REDRAWN = re.compile(r"After Figures? (\d+(?:(?:, | and )\d+)*)")
PARTS = {
    "bounds": "Theorems",
    "scoring": "Scoring predictions",
    "datasets": "Data",
    "protocols": "Protocols",
    "learners": "Learners",
    "trees": "Trees and saved certificates",
    "experiments": "Experiments",
    "plots": "Plots",
}


def place(path: Path) -> Path:
    """Where a file of the repository stands in the book: the start page and the chapters at the top."""
    inside = path.relative_to(ROOT)
    return Path(inside.name) if inside.parent.as_posix() in ("book", "notebooks") else inside


def relinked(text: str, source: Path, stage: Path) -> str:
    """`text`, which is from `source`, with its links aimed at the book's copies. Files that it links are copied in."""

    def aim(link: re.Match[str]) -> str:
        # JupyterLab keeps a heading's capitals and punctuation in its anchor, and Sphinx does not.
        section = re.sub(r"[^\w#-]", "", (link[3] or "").lower())
        if not link[2]:
            return f"[{link[1]}]({section})"
        target = (source.parent / link[2]).resolve()
        if target.is_dir():
            return link[1]
        if target.is_file() and target.suffix not in (".md", ".ipynb"):  # it is no page
            (stage / place(target)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(target, stage / place(target))
        return f"[{link[1]}]({Path(os.path.relpath(place(target), place(source).parent)).as_posix()}{section})"

    pieces = re.split(r"(^```.*?^```|\$\$.*?\$\$)", text, flags=re.M | re.S)
    return "".join(piece if i % 2 else LINK.sub(aim, piece) for i, piece in enumerate(pieces))


def marked(name: str, place: str) -> str:
    """An entry that search puts first when it is asked for `name`. `place` tells it from others of that name."""
    return f"```{{index}} ! {name}\n:name: {re.sub(r'[ ._]', '-', f'{name} in {place}'.lower())}\n```\n\n"


def boxed(text: str, chapter: str) -> str:
    """A quotation that opens with a result's name in bold becomes a box."""

    def box(found: re.Match[str]) -> str:
        mark = marked(number[0], chapter) if (number := NUMBERED.match(found[1])) else ""
        return f"{mark}````{{admonition}} {found[1]}\n:class: theorem\n\n{re.sub('(?m)^> ?', '', found[2])}\n````"

    return THEOREM.sub(box, text)


def cells_for_reading(notebook: nbformat.NotebookNode, source: Path, stage: Path) -> Iterator[nbformat.NotebookNode]:
    """No scratch paths, progress bars or dead sliders. Figures and computed prose join the searchable text."""
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            yield new_markdown_cell(boxed(relinked(cell.source, source, stage), source.stem))
        elif "injected-parameters" not in tags:
            outputs = [output for output in cell.outputs if not _is_transient(output)]
            prose = [_as_prose(output, stage) for output in outputs]
            cell.outputs = [output for output, text in zip(outputs, prose, strict=True) if text is None]
            cell.metadata = {"tags": ["hide-input"] if {"hide-input", "parameters"} & set(tags) else []}
            if "parameters" in tags:
                cell.metadata["mystnb"] = {"code_prompt_show": "Show the parameters"}
            yield cell
            yield from (new_markdown_cell(relinked(text, source, stage)) for text in prose if text)


def folded_together(cells: Iterable[nbformat.NotebookNode]) -> list[nbformat.NotebookNode]:
    """Neighbouring folds with nothing to show between them become one, so that they do not push the text away."""

    def is_fold(cell: nbformat.NotebookNode) -> bool:
        return bool(cell.metadata == {"tags": ["hide-input"]})

    joined: list[nbformat.NotebookNode] = []
    for cell in cells:
        if joined and is_fold(joined[-1]) and not joined[-1].outputs and is_fold(cell):
            cell.source = f"{joined.pop().source}\n\n\n{cell.source}"
        joined.append(cell)
    return joined


def _is_transient(output: nbformat.NotebookNode) -> bool:
    progress = output.get("name") == "stderr" and (output.text.lstrip("\n").startswith("\r") or not output.text.strip())
    return progress or "application/vnd.jupyter.widget-view+json" in output.get("data", {})


def _as_prose(output: nbformat.NotebookNode, stage: Path) -> str | None:
    data, about = output.get("data", {}), output.get("metadata", {}).get("image/png", {})
    if "caption" not in about:
        return data.get("text/markdown")
    (stage / f"{about['name']}.png").write_bytes(base64.b64decode(data["image/png"]))
    caption = re.sub(r"([\\`*_\[\]<>$&#])", r"\\\1", about["caption"])
    options = f":alt: {json.dumps(about['alt'], ensure_ascii=False)}\n:width: 100%"
    redrawn = REDRAWN.match(about["caption"])
    marks = "".join(marked(f"Figure {n}", about["name"]) for n in re.findall(r"\d+", redrawn[1] if redrawn else ""))
    return f"{marks}```{{figure}} {about['name']}.png\n{options}\n\n{caption} (`{about['name']}`)\n```"


def stage_assignment(source: Path, stage: Path) -> None:
    """The student's copy as a page, which offers the notebook and its checks to download."""
    page = stage / place(source)
    page.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(page.with_name(f"assignment_{source.stem}.zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in (source, source.with_name("checks.py")):
            archive.write(file, f"{source.stem}/{file.name}")
    notebook = nbformat.read(source, as_version=4)
    notebook.cells = folded_together(cells_for_reading(notebook, source, stage))
    offer = f"[Download this assignment](assignment_{source.stem}.zip), to work on it in JupyterLab."
    notebook.cells[0].source = notebook.cells[0].source.replace("\n", f"\n\n{offer}\n", 1)
    notebook.metadata["orphan"] = True  # the chapters link to it, and the contents do not
    nbformat.write(notebook, page)


def reference() -> str:
    """A page that has Sphinx read each public name's docstring."""
    public = {f"predbounds.{name}": getattr(pb, name) for name in dir(pb)}
    public |= {f"predbounds.plots.{name}": getattr(pb.plots, name) for name in pb.plots.__all__}
    page = ["API reference\n=============\n\nThe examples take ``pb``, ``np`` and ``pd`` to be imported."]
    for part, title in PARTS.items():
        page.append(f"{title}\n{'-' * len(title)}")
        for name, thing in public.items():
            if callable(thing) and thing.__module__.split(".")[1] == part:
                page.append(f".. auto{'class' if isinstance(thing, type) else 'function'}:: {name}")
    return "\n\n".join(page) + "\n"


def build(executed: Path, out: Path) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch, "pages")
        shutil.copytree(ROOT / "book", stage)
        (stage / "reference.rst").write_text(reference(), encoding="utf-8")
        for source in [*ROOT.glob("book/*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("data/**/README.md")]:
            (stage / place(source)).parent.mkdir(parents=True, exist_ok=True)
            text = relinked(source.read_text(encoding="utf-8"), source, stage)
            (stage / place(source)).write_text(text, encoding="utf-8")
        for source in sorted(ROOT.glob("notebooks/*.ipynb")):
            if not (executed / source.name).exists():
                raise SystemExit(f"{executed} lacks {source.name}. Run `make figures` first.")
            notebook = nbformat.read(executed / source.name, as_version=4)
            notebook.cells = folded_together(cells_for_reading(notebook, source, stage))
            notebook.metadata.pop("widgets", None)
            nbformat.write(notebook, stage / source.name)
        for source in ROOT.glob("notebooks/assignments/*.ipynb"):
            stage_assignment(source, stage)
        pages = Path(scratch, "build", "html")
        if status := build_main(
            ["--quiet", "--fail-on-warning", "--doctree-dir", f"{scratch}/trees", str(stage), str(pages)]
        ):
            return status
        shutil.copytree(pages, out, dirs_exist_ok=True)
    print(f"Open {out / 'index.html'}")
    return 0


if __name__ == "__main__":
    raise SystemExit(build(*map(Path, sys.argv[1:])))
