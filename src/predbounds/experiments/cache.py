"""Keeping each finished job in a folder, under a key that changes with anything that could change its result."""

import copy
import hashlib
import io
import os
import threading
import uuid
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from .._messages import warn
from .._trust import trusted
from .._words import counted
from .fingerprints import fingerprint
from .jobs import Warned, each_job
from .versions import source_was_edited

Job = tuple[Any, str, Any, int, Any]  # the data set, the procedure's name, the procedure, the seed, the measure
Work = Callable[..., tuple[dict[str, Any], Any]]

_agreed: set[tuple[str, str]] = set()  # (run, code) for which this process is known to hold the caller's code
_THREADED = "Some kept jobs ran in threads, where warnings cannot be recorded. Any that they gave are not repeated."


class Outcome(NamedTuple):
    row: dict[str, Any]
    failed: Any
    warned: Warned | None  # None if they could not be recorded


def each_kept_job(
    work: Work, jobs: Sequence[Job], n_jobs: int | None, progress: bool, folder: Any
) -> list[tuple[dict[str, Any], Any]]:
    """As `each_job`, but a job that is kept in the folder is not run, and one that succeeds is kept at once."""
    if not isinstance(folder, str | os.PathLike) or folder == "" or Path(folder).expanduser().is_file():
        raise ValueError(f"cache must name a folder, such as 'cache', not {folder!r:.60}.")
    if source_was_edited():
        raise ValueError(
            "The source of predbounds was edited after it was imported, so the cache cannot tell which code would run. "
            "Restart Python or the kernel, or leave cache out."
        )
    folder = Path(folder).expanduser().absolute()
    codes, paths = _keys(jobs, folder)
    folder.mkdir(parents=True, exist_ok=True)
    outcomes = {i: kept for i, path in enumerate(paths) if (kept := _read(path))}
    notes = [_THREADED] if any(kept.warned is None for kept in outcomes.values()) else []

    run = uuid.uuid4().hex
    _agreed.update((run, code) for code in codes)
    waiting = [i for i in range(len(jobs)) if i not in outcomes]
    for workers in (n_jobs, 1):  # the second pass is for jobs that a worker handed back
        tasks = [(work, jobs[i], paths[i], (run, codes[i])) for i in waiting]
        for i, outcome in zip(waiting, each_job(_run_and_keep, tasks, workers, progress and bool(tasks)), strict=True):
            if outcome is None:
                continue
            outcomes[i] = outcome
            if not (outcome.failed or _read(paths[i])):  # a cluster's worker may not see the folder
                try:
                    _write(paths[i], outcome)
                except Exception as error:
                    notes.append(f"A job of {jobs[i][1]!r} could not be kept, and will run again: {error}")
        if waiting := [i for i in waiting if i not in outcomes]:
            warn(
                f"The workers hold other code or values than this process, which runs {counted(len(waiting), 'job')} "
                "itself. A module was probably changed after it was imported: restart Python or the kernel."
            )
    ordered = [outcomes[i] for i in range(len(jobs))]
    warned = [warning for outcome in ordered for warning in outcome.warned or ()]
    for category, message in dict.fromkeys(warned + [(UserWarning, note) for note in notes]):
        warn(message, category)
    return [(outcome.row, outcome.failed) for outcome in ordered]


def _keys(jobs: Sequence[Job], folder: Path) -> tuple[list[str], list[Path]]:
    """For each job, the fingerprint of its code, and the file for its result."""

    def checked(value: Any, what: str) -> str:
        try:
            return fingerprint(value)
        except TypeError as error:
            raise ValueError(
                f"The cache could not tell if {what} changed: {error}. Do without that, make the object inside the "
                "function that needs it, or leave cache out."
            ) from None

    tables = {data.name: data for data, *_ in jobs}
    functions = {name: (procedure, measure) for _, name, procedure, _, measure in jobs}
    rows = {name: checked(data, f"the data set {name!r}") for name, data in tables.items()}
    code = {name: checked(pair, f"the procedure {name!r} or its measure") for name, pair in functions.items()}
    keys = [
        joblib.hash(repr((rows[data.name], name, code[name], seed, trusted())), "sha1")
        for data, name, _, seed, _ in jobs
    ]
    return [code[name] for _, name, *_ in jobs], [folder / f"{key}.job" for key in keys]


def _run_and_keep(work: Work, job: Job, path: Path, claim: tuple[str, str]) -> Outcome | None:
    """One job, or None from a worker that imported its modules before or after an edit that the caller's lack."""
    data, name, procedure, seed, measure = job
    if claim not in _agreed:
        with suppress(TypeError):
            if fingerprint((procedure, measure)) == claim[1] and not source_was_edited():
                _agreed.add(claim)
        if claim not in _agreed:
            return None
    alone = threading.current_thread() is threading.main_thread()  # threads share the warning filters
    with warnings.catch_warnings(record=True, action="always") if alone else nullcontext() as caught:
        # On a copy, or a procedure that writes to its table would change what later jobs' keys stand for.
        row, failed = work(copy.deepcopy(data), name, procedure, seed, measure)
    warned = None if caught is None else list(dict.fromkeys((_lasting(w.category), str(w.message)) for w in caught))
    outcome = Outcome(row, failed, warned)
    if not failed:
        with suppress(Exception):  # the caller tries again, and says why if it fails too
            _write(path, outcome)
    return outcome


def _lasting(category: type[Warning]) -> type[Warning]:
    """The nearest class of warning that another process can import."""
    return next(c for c in category.__mro__ if c.__module__ != "__main__" and "<locals>" not in c.__qualname__)


def _write(path: Path, outcome: Outcome) -> None:
    if source_was_edited():
        raise RuntimeError("the source of predbounds was edited during the run.")
    buffer = io.BytesIO()
    joblib.dump(outcome, buffer)
    partial = path.with_suffix(f".{uuid.uuid4().hex}.part")
    partial.write_bytes(_checksum(path, buffer.getvalue()) + buffer.getvalue())
    partial.replace(path)  # at once or not at all


def _read(path: Path) -> Outcome | None:
    """None if the entry is missing or damaged, or holds a class that is gone."""
    with suppress(Exception):
        content = path.read_bytes()
        if content[:32] == _checksum(path, content[32:]):
            return joblib.load(io.BytesIO(content[32:]))
    return None


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()
