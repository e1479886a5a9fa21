"""Where the shipped files are, and how output reaches the disk."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def shipped_folder(name: str) -> Path:
    """`data` or `notebooks`: beside the code in an installed copy, else at the checkout's root."""
    package = Path(__file__).resolve().parent
    for folder in (package / name, package.parents[1] / name):
        if folder.is_dir():
            return folder
    raise FileNotFoundError(f"This copy of predbounds lacks its {name} folder. Reinstall it.")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write to. It becomes `path` only if the block succeeds."""
    target = Path(path)
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {target}: it is a folder. Name a file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {target}: there is no folder {target.parent}. Create it first.")
    target = target.resolve()
    if target.exists() and not target.is_file():  # a device or a pipe must not be replaced
        yield target
        return
    draft = target.with_name(f".draft-{os.getpid()}-{target.name}")  # the suffix tells writers the format
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
