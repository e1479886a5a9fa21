"""Finding notebooks, and working out the parameters that each is run with."""

import ast
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._files import shipped_folder

_SET_BY_OUT = ("output_dir", "results_dir")


@dataclass(frozen=True)
class Notebook:
    """`defaults` are the paper's. The notebook's metadata says what the other profiles change."""

    path: Path
    defaults: dict[str, Any]
    profiles: dict[str, dict[str, Any]]
    needs: list[str]  # notebooks whose tables it reads

    @property
    def name(self) -> str:
        return self.path.stem


def select(wanted: Sequence[str]) -> list[Notebook]:
    """Notebooks by number, name or path; all the shipped ones if none is named."""
    shipped = sorted(shipped_folder("notebooks").glob("[0-9][0-9]_*.ipynb"))
    paths = []
    for word in wanted:
        stem = word.removesuffix(".ipynb")
        matches = [p for p in shipped if stem in (p.stem, p.stem[:2], p.stem[:2].lstrip("0"), p.stem[3:])]
        if word.endswith(".ipynb") and Path(word).is_file():
            matches = [Path(word).resolve()]
        if not matches:
            names = ", ".join(p.stem for p in shipped)
            raise ValueError(f"There is no notebook {word!r}. Give a path, or one of: {names}.")
        paths.append(matches[0])
    return sorted((_read(path) for path in dict.fromkeys(paths or shipped)), key=lambda notebook: bool(notebook.needs))


def _read(path: Path) -> Notebook:
    try:
        document = json.loads(path.read_bytes())
        tagged = [cell for cell in document["cells"] if "parameters" in cell["metadata"].get("tags", ())]
        settings = document["metadata"].get("predbounds", {})
    except (ValueError, KeyError, TypeError):
        raise ValueError(f"{path} is not a notebook. Save it from JupyterLab.") from None
    try:  # papermill.inspect_notebook would cut "#f00" at the #, and skip any line with a second =
        statements: list[Any] = [s for cell in tagged for s in ast.parse("".join(cell["source"])).body]
        defaults = dict(map(_declared, statements))
    except (SyntaxError, ValueError, AttributeError, TypeError):
        raise ValueError(f"The parameters cell of {path} must hold only lines of the form name = literal.") from None
    return Notebook(path, defaults, settings.get("profiles", {}), settings.get("needs", []))


def _declared(statement: Any) -> tuple[str, Any]:
    value = ast.literal_eval(statement.value)
    if not isinstance(statement, ast.AnnAssign):
        return statement.targets[0].id, value
    is_float = ast.unparse(statement.annotation) == "float" and isinstance(value, int)
    return ast.unparse(statement.target), float(value) if is_float else value


def resolve(notebooks: Sequence[Notebook], profile: str, given: Mapping[str, str]) -> list[dict[str, Any]]:
    """What each notebook's defaults give way to. papermill only warns of an unknown name; here that is an error."""
    known = sorted({name for notebook in notebooks for name in notebook.defaults} - set(_SET_BY_OUT))
    for name in given:
        if name in _SET_BY_OUT:
            raise ValueError(f"{name} is set by --out.")
        if name not in known:
            raise ValueError(f"No selected notebook has a parameter {name!r}. They have: {', '.join(known)}.")
    resolved = []
    for notebook in notebooks:
        values = notebook.profiles.get(profile, {})
        if stray := values.keys() - notebook.defaults.keys():
            raise ValueError(f"{notebook.name} does not declare {stray.pop()!r}, which its {profile} profile sets.")
        before = notebook.defaults | values
        resolved.append(values | {n: _parse(n, text, before[n]) for n, text in given.items() if n in before})
    return resolved


def _parse(name: str, text: str, default: Any) -> Any:
    """`text` as a value of the default's type."""
    if isinstance(default, str):
        return text
    value: Any = {"true": True, "false": False, "none": None}.get(text.lower(), text)
    with suppress(ValueError, SyntaxError):
        value = ast.literal_eval(text)
    if isinstance(default, list) or (isinstance(default, tuple) and not isinstance(value, tuple)):
        words = [text] if Path(text[:255]).is_file() else [w.strip(" '\"") for w in text.strip("[]").split(",")]
        items = map(str, value) if isinstance(value, list | tuple) else filter(None, words)
        return type(default)(_parse(name, item, default[0] if default else "") for item in items)
    if default is None or type(value) is type(default):
        return value
    if type(value) in (int, float) and type(default) in (int, float) and type(default)(value) == value:
        return type(default)(value)
    raise ValueError(f"Parameter {name} must be a value like {default!r}, not {text!r}.")
