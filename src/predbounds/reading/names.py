"""Column names as people type them."""

import re
from collections.abc import Iterable

from .._words import fold, some

# Patterns for the `words` of a name.
PERSON = "patient|participant|subj(ect)?|person|user|customer|client|speaker|student|donor|author|writer|employee"
SERIAL = "id|no|nr|nbr|num|number|code|name"
KIND = "class|label|cat(egory)?|topic|type|lang(uage)?|country|region|state|city|zip|store|shop|brand|plan|product"


def find_column(columns: Iterable[str], name: str) -> str:
    """The column that `name` means: the one spelt so, or else the one that differs in case or padding."""
    columns = list(columns)
    matches = [c for c in columns if c == name] or [c for c in columns if fold(c) == fold(name)]
    if not matches:
        raise ValueError(f"There is no column {name!r}. The columns are {some(columns, 40)}.")
    if len(matches) > 1:
        raise ValueError(f"The name {name!r} fits {len(matches)} columns. Rename all but one.")
    return matches[0]


def words(name: object) -> str:
    """The name in lower case, with one space between its words: "patient id" for PatientID."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)).lower()))


def is_id_name(name: str) -> bool:
    """Whether this is a name such as id, doc_id, id_doc, SAMPLEID or idx."""
    thing = f"row|record|sample|case|doc|question|u?({PERSON})"
    return bool(re.fullmatch(f"(.* )?((q|p|pt|uu|gu|{thing})?id|idx)|id ({thing})|index", words(name)))
