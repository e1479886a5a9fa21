"""What a user sees of each public name: its help, its example and its types."""

import ast
import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import predbounds as pb

PUBLIC = {name: getattr(pb, name) for name in pb.__all__ if name != "plots"}
PUBLIC |= {f"plots.{name}": getattr(pb.plots, name) for name in pb.plots.__all__}


@pytest.mark.parametrize("name", PUBLIC)
def test_help_gives_the_arguments_and_the_result(name):
    thing = PUBLIC[name]
    text = inspect.cleandoc(thing.__doc__)
    if thing not in (pb.RejectedClaim, pb.ValidityError, pb.ValidityWarning, pb.ReadingNote):
        described = re.findall(r"\w+", " ".join(re.findall(r"^([\w*][\w*, ]*)(?: : .+)?\n    ", text, re.M)))
        assert set(inspect.signature(thing).parameters) <= set(described)
    if inspect.isfunction(thing) and thing is not pb.save_certificate:
        assert "\nReturns\n" in text
    if thing.__module__.split(".")[1] in ("bounds", "protocols", "learners", "scoring"):
        assert re.search(r"(19|20)\d\d[),]", text), "It cites no source."


def test_every_section_of_a_docstring_is_numpydoc():
    """Each entry is a line of names and a type, and then a description, indented."""
    entry = r"[^\s.][^\n]*(?<!\.)\n(?:    \S.*\n)+"
    for path in Path(pb.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            text = ast.get_docstring(node) if isinstance(node, ast.FunctionDef | ast.ClassDef) else None
            for title, body in re.findall(r"^(Parameters|Attributes|Returns)\n-+\n((?:.+\n)+)", f"{text}\n", re.M):
                assert re.fullmatch(f"(?:{entry})+", body), f"{title} of {node.name}"
                assert all(len(kind.split()) <= 6 for kind in re.findall(r"^\S.* : (.+)", body, re.M)), node.name


@pytest.mark.parametrize("name", [name for name in PUBLIC if inspect.isclass(PUBLIC[name])])
def test_every_public_method_has_help(name):
    for member, value in inspect.getmembers(PUBLIC[name]):
        function = value.fget if isinstance(value, property) else value
        if not member.startswith("_") and (getattr(function, "__module__", None) or "").startswith("predbounds"):
            assert function.__doc__, member


@pytest.mark.parametrize("name", PUBLIC)
def test_its_example_prints_what_it_says(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {"pb": pb, "np": np, "pd": pd}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS).run(example)
    assert attempted and not failed


SCRIPT = """
import numpy as np
import predbounds as pb
from predbounds import Certificate, plots

upper: float = pb.binomial_upper(7, 250) + pb.test_set_bound(7, 250).upper
certificate: Certificate = pb.ID3Classifier(delta=0.1).fit([[0], [1]], [0, 1]).certificate_
plots.intervals({"mine": certificate}).savefig("mine.png")
pb.test_set_bound(7, 250, detla=0.1)  # call-arg
pb.occam_bound("7", 250, bits=3)  # arg-type
pb.MarginSVC(delta="5%")  # arg-type
pb.score([0], [0]).uper  # attr-defined
pb.ID3Classifier().fit([[0], [1]], [0, 1]).certificate_.uper  # attr-defined
pb.tset_set_bound  # attr-defined
pb.MarginSVC(C=[1, 10], gamma=np.logspace(-2, 0, 3), random_state=np.random.default_rng(0)).margins_.min()
pb.MarginSVC(gamma="scale")  # arg-type
pb.MarginSVC().holdout_.certificate  # union-attr
pb.OccamTreeClassifier().tree_.leaves  # attr-defined
pb.holdout(pb.ID3Classifier(), [[0], [1]], [0, 1], random_state="0")  # arg-type
plots.tree(certificate)  # arg-type
"""


def test_mypy_catches_the_wrong_calls_in_a_users_script_and_only_those(tmp_path):
    every_name = f"from predbounds import {', '.join(pb.__all__)}\n" + "\n".join(f"pb.{name}" for name in PUBLIC)
    (tmp_path / "script.py").write_text(SCRIPT + every_name)
    report = subprocess.run([sys.executable, "-m", "mypy", "script.py"], cwd=tmp_path, capture_output=True, text=True)
    expected = [(str(n), line.split("# ")[1]) for n, line in enumerate(SCRIPT.splitlines(), 1) if "# " in line]
    assert re.findall(r"^script.py:(\d+): error: .*\[([a-z-]+)\]$", report.stdout, re.M) == expected
