"""Open JupyterLab on working copies of the notebooks: lab.py [OPTIONS OF jupyter lab].

`make figures` runs the notebooks in notebooks/, so a reader's δ or table must never be saved there.
"""

import sys
from pathlib import Path
from typing import Any

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupyterlab.labapp import LabApp

ROOT = Path(__file__).resolve().parents[1]
ORIGINALS = ROOT / "notebooks"
COPIES = ROOT / "my-notebooks"  # beside the originals, so that ../docs and ../figures mean the same from both


def make_copies() -> None:
    """Copy each chapter and student's assignment that has no copy yet, and name the copies that may be out of date."""
    behind = []
    for original in sorted([*ORIGINALS.glob("*.ipynb"), *ORIGINALS.glob("assignments/[!.]*.*")]):
        name = original.relative_to(ORIGINALS)
        copy, content = COPIES / name, original.read_bytes()
        copy.parent.mkdir(parents=True, exist_ok=True)
        try:
            with copy.open("xb") as file:
                file.write(content)
        except FileExistsError:
            if copy.stat().st_mtime < original.stat().st_mtime and copy.read_bytes() != content:
                behind.append(name.as_posix())
    print(f"Your working copies are in {COPIES.name}/, which git ignores. None is ever overwritten.")
    if behind:
        print(f"These have changed in {ORIGINALS.name}/ since you last saved yours: {', '.join(behind)}.")
    print("For a fresh copy, rename or delete yours, and run `make lab` again.", flush=True)


class ReadOnlyOriginals(AsyncLargeFileManager):
    """The manual links to the originals. JupyterLab opens those read-only, and saves them only as copies."""

    async def get(self, path: str, *args: Any, **options: Any) -> dict[str, Any]:
        model: dict[str, Any] = await super().get(path, *args, **options)
        if model["type"] == "notebook" and Path(self.root_dir, model["path"]).is_relative_to(ORIGINALS):
            model["writable"] = False
        return model


if __name__ == "__main__":
    make_copies()
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={ROOT}",
            f"--ServerApp.contents_manager_class=__main__.{ReadOnlyOriginals.__name__}",
            f"--FileContentsManager.preferred_dir={COPIES}",
            f"--LabApp.app_settings_dir={ROOT / 'scripts/lab-settings'}",  # the manual opens typeset
            "--ServerApp.log_level=WARN",  # or the log buries the advice above
            *sys.argv[1:],
        ]
    )
