"""`make lab` as a reader meets it: the working copies, and the chapters in a real JupyterLab."""

import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project").resolve()
    for name in ("notebooks", "docs", "scripts"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("output", ".*"))
    for name in ("data", "figures", "book", *(page.name for page in ROOT.glob("*.md"))):
        (folder / name).symlink_to(ROOT / name)
    return folder


def test_a_working_copy_is_never_overwritten_and_a_deleted_one_comes_back_fresh(project, capsys):
    make_copies = runpy.run_path(str(project / "scripts/lab.py"))["make_copies"]
    make_copies()
    first, second = sorted(project.glob("my-notebooks/*.ipynb"))[:2]
    assert first.read_bytes() == (ROOT / "notebooks" / first.name).read_bytes()
    assert not (project / "my-notebooks/coursework").exists()
    first.write_text("my work")
    second.unlink()
    make_copies()
    assert first.read_text() == "my work"
    assert second.read_bytes() == (ROOT / "notebooks" / second.name).read_bytes()
    assert first.name not in capsys.readouterr().out

    os.utime(first, (0, 0))  # as if the chapter had been revised since
    make_copies()
    said = capsys.readouterr().out
    assert first.read_text() == "my work" and first.name in said and "For a fresh copy" in said
    first.unlink()
    assert "my-notebooks/" in (ROOT / ".gitignore").read_text().split()


def test_every_link_leads_somewhere_from_a_working_copy(project):
    runpy.run_path(str(project / "scripts/lab.py"))["make_copies"]()
    for path in project.glob("my-notebooks/**/*.ipynb"):
        for link in re.findall(r"\]\(([\w./-]+\.\w+)[#)]", path.read_text(encoding="utf-8")):
            target = (path.parent / link).resolve()
            assert target.exists() and not target.is_relative_to(project / "notebooks"), (path.name, link)


@pytest.fixture(scope="module")
def lab(project, browser, tmp_path_factory):
    """Opens a file in the JupyterLab that `make lab` starts, with settings of its own."""
    home = tmp_path_factory.mktemp("jupyter")
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("JUPYTER")}
    environment |= {name: str(home / name) for name in folders}
    settings = home / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps({"windowingMode": "none"}))  # or only the cells in view are drawn
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--LabApp.extension_manager=readonly"]
    command = [sys.executable, project / "scripts/lab.py", *options]
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as server:
        try:
            printed = (re.search(r"(http://127\.0\.0\.1:\d+/lab)\?(token=\w+)", line) for line in server.stdout)
            address, token = next(filter(None, printed)).groups()
            browser.resize(1280)
            yield lambda path: browser.get(f"{address}/tree/{path}?{token}&reset")
            browser.get("about:blank")
        finally:
            server.terminate()
            server.communicate()


OPEN_TAB = "document.getElementById(document.querySelector('.lm-DockPanel-tabBar .lm-mod-current')?.dataset.id)"
TYPESET = """
    return [...document.querySelectorAll('.jp-RenderedMarkdown')].map(cell => {
        const words = cell.cloneNode(true);
        words.querySelectorAll('pre, code, mjx-container').forEach(node => node.remove());
        const count = selector => cell.querySelectorAll(selector).length;
        return {
            formulas: count('mjx-container'),
            greater: count('mjx-c.mjx-c3E'),
            errors: count('mjx-merror, mjx-mtext[style*=red]'),
            raw: words.textContent.match(/\\$|\\\\[a-z]{3}|\\*\\*/g) || [],
        };
    })"""


def write_prose(path, texts):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text) for text in texts])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)


def as_meant(text):
    """What JupyterLab should make of some Markdown, in the terms of TYPESET."""
    text = re.sub(r"(?ms)^```.*?^```|`[^`\n]*`|^> ?", "", text)
    formulas = re.findall(r"(?s)\$\$.+?\$\$|\$.+?\$", text)
    return {"formulas": len(formulas), "greater": "".join(formulas).count(">"), "errors": 0, "raw": []}


@pytest.mark.extended
def test_jupyterlab_typesets_every_formula_as_it_was_meant(project, lab, browser):
    """All the prose goes into one notebook, a cell for each file, because each notebook takes seconds to open."""
    paths = sorted(project.glob("my-notebooks/**/*.ipynb"))
    cells = [nbformat.read(path, as_version=4).cells for path in paths]
    texts = ["\n\n".join(cell.source for cell in some if cell.cell_type == "markdown") for some in cells]
    write_prose(project / "prose.ipynb", texts)
    lab("prose.ipynb")
    browser.wait_for(
        f"return document.querySelectorAll('.jp-RenderedMarkdown:has(mjx-container)').length == {len(texts)}"
    )
    names = [path.name for path in paths]
    assert dict(zip(names, browser.execute_script(TYPESET), strict=True)) == dict(
        zip(names, map(as_meant, texts), strict=True)
    )


@pytest.mark.extended
def test_links_reach_their_sections_and_the_manual_opens_the_originals_read_only(project, lab, browser):
    def follow(file):
        """Click the first link to a section of `file`, and wait until that section's heading is in view."""
        link = browser.wait_for(f"""
            return [...{OPEN_TAB}?.querySelectorAll('p a, td a') ?? []].find(
                link => /{file}(\\?.*)?#./.test(link.getAttribute('href')))""")
        section = link.get_attribute("hash")
        browser.execute_script("arguments[0].scrollIntoView(); arguments[0].click()", link)
        browser.wait_for(f"""
            return [...{OPEN_TAB}.querySelectorAll('h2, h3')].some(heading => {{
                const top = heading.getBoundingClientRect().top;
                return "#" + heading.textContent.replaceAll(" ", "-") == "{section}¶" && top > 50 && top < innerHeight;
            }})""")

    def read_only():
        return browser.execute_script(f"return {OPEN_TAB}.querySelector('[data-jp-item-name=read-only-indicator]')")

    lab("my-notebooks/06_scorecard.ipynb")
    follow("^")
    follow("04_trees.ipynb")
    assert not read_only()
    write_prose(project / "start.ipynb", ["[The source map](docs/source-map.md#Figures)"])
    lab("start.ipynb")
    follow("source-map.md")
    follow("01_model.ipynb")
    assert read_only()


@pytest.mark.extended
def test_the_manual_opens_typeset(lab, browser):
    lab("docs/start.md")
    heading = browser.wait_for("return document.querySelector('.jp-MarkdownViewer h1')?.textContent")
    assert heading.startswith("The first ten minutes")
