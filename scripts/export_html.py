"""Export executed notebooks as web pages, with an index: export_html.py EXECUTED OUT."""

import html
import sys
from pathlib import Path

import nbformat
from nbconvert import HTMLExporter

INDEX = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>predbounds</title>
<style>body {{ font: 17px/1.7 system-ui, sans-serif; max-width: 46em; margin: 3em auto; padding: 0 1em }}</style>
<h1>predbounds</h1>
<p>John Langford's tutorial on practical prediction theory, reproduced and tightened.
Each page is one executed notebook, and answers one question.</p>
<ol>
{links}
</ol>
</html>
"""


def export(executed: Path, out: Path) -> None:
    notebooks = [path for path in sorted(executed.glob("*.ipynb")) if not path.stem.endswith(".failed")]
    if not notebooks:
        raise SystemExit(f"{executed} holds no executed notebook. Run `make figures` first.")
    out.mkdir(parents=True, exist_ok=True)
    exporter, links = HTMLExporter(exclude_input_prompt=True, exclude_output_prompt=True), []
    for path in notebooks:
        notebook = nbformat.read(path, as_version=4)
        title = notebook.cells[0].source.splitlines()[0].lstrip("# ")
        # A reader needs neither the run's scratch paths, nor progress bars, nor sliders with no kernel behind them.
        notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in cell.metadata.get("tags", ())]
        notebook.metadata.pop("widgets", None)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.outputs = [output for output in cell.outputs if not _is_transient(output)]
        page, _ = exporter.from_notebook_node(notebook, {"metadata": {"name": title}})
        page = page.replace("</head>", "<style>main { max-width: 76em; margin: auto }</style></head>", 1)
        (out / f"{path.stem}.html").write_text(page, encoding="utf-8")
        links.append(f'<li><a href="{path.stem}.html">{html.escape(title)}</a></li>')
    (out / "index.html").write_text(INDEX.format(links="\n".join(links)), encoding="utf-8")
    print(f"Open {out / 'index.html'}")


def _is_transient(output: nbformat.NotebookNode) -> bool:
    progress = output.get("name") == "stderr" and (output.text.startswith("\r") or not output.text.strip())
    return progress or "application/vnd.jupyter.widget-view+json" in output.get("data", {})


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))
