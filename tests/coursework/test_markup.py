"""What students write, as the pages show it."""

import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from classroom.markup import markdown, remark

SOLVED = sorted((Path(__file__).parents[2] / "notebooks/coursework").glob("*.ipynb"))


class Page(HTMLParser):
    def __init__(self, source, attachments=()):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(str(markdown(source, dict(attachments))))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, text):
        self.text += text


@pytest.mark.parametrize(
    ("typed", "tag", "text"),
    [
        (r"So $p_1 < \frac{k}{m} * q_2$.", "mfrac", "So p1<km*q2."),
        ("$$\n\\sqrt{m}\n- \\delta\n$$", "msqrt", "m−δ"),
        (r"$$\begin{aligned} a &\le b \\ &= c \end{aligned}$$", "mtable", "a≤b=c"),
        ("\\begin{equation}\nx^2\n\\end{equation}", "msup", "x2"),
        (r"$$a = b \\ c = d$$", "mtable", "a=bc=d"),
        (r"$\frac{1}{$ is unfinished", "code", r"\frac{1}{ is unfinished"),
        ("It costs $5.", "p", "It costs $5."),
    ],
)
def test_mathematics_is_typeset_or_shown_as_typed(typed, tag, text):
    page = Page(typed)
    assert tag in page.tags and page.text.strip().replace("∗", "*") == text


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("<script>alert(1)</script>", "<script>alert(1)</script>"),
        ("k <b and b> m <!-- so", "k <b and b> m <!-- so"),
        (r"$\text{</math><script>x</script>}$", "<script>x</script>"),
        (r"$\href{notes.html}{x} \style{position:fixed}{y}$", "xy"),
        ("[my notes](notes.html)", "my notes (notes.html)"),
        ("![a plot](plot.png)", "plot.png"),
        ("## student2", "student2"),
    ],
)
def test_text_stays_text(typed, kept):
    page = Page(typed)
    assert kept in page.text
    assert not page.tags & {"script", "a", "img", "h2"} and not page.attributes & {"href", "src", "style"}


@pytest.mark.parametrize(
    ("typed", "mark"), [(r"a \not= b", "not"), (r"\overline{B}", "over"), (r"\underline{B}", "under")]
)
def test_a_stroke_that_changes_the_meaning_is_drawn(typed, mark):
    assert f'class="{mark}"' in markdown(f"${typed}$", {})


def test_a_comment_is_text_with_mathematics():
    shown = remark(r"2*3*4 <b> costs $5 or $6; use $\delta$.")
    assert shown.startswith("2*3*4 &lt;b&gt; costs $5 or $6; use <math") and "δ" in shown


def test_a_pasted_picture_is_shown():
    assert "img" in Page("![](attachment:my%20proof.png)", {"my proof.png": {"image/png": "AAAA"}}).tags


@pytest.mark.parametrize("path", SOLVED, ids=lambda path: path.stem)
def test_every_formula_of_the_questions_and_guides_is_typeset(path):
    for cell in json.loads(path.read_bytes())["cells"]:
        if cell["cell_type"] == "markdown" and "$" in (source := "".join(cell["source"])):
            page = Page(re.sub("`.*?`", "", source))
            assert "math" in page.tags and "code" not in page.tags and not re.search(r"[$\\]", page.text)
