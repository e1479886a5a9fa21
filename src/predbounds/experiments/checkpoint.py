"""Keeping the finished jobs of an unfinished run in a folder, so that a rerun does only the rest."""

import hashlib
import inspect
import io
import os
import uuid
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import joblib

from .. import __version__
from .._files import make_folder, whole_file
from .._jobs import Outcome, as_finished, results_of
from .._messages import note, warn
from .._trust import trusted
from .._words import counted, some


class Job(NamedTuple):
    data: Any
    name: str
    procedure: Any
    seed: int
    measure: Any


def each_kept_job(
    work: Callable[..., Any], jobs: Sequence[Job], n_jobs: int | None, progress: bool, folder: Any
) -> list[Any]:
    """As `each_job`, where `work` gives (row, failed). Jobs stay in the folder until all of them have succeeded."""
    if not isinstance(folder, str | os.PathLike) or folder == "":
        raise ValueError(f"cache must name a folder, such as 'cache', not {folder!r:.60}.")
    folder = Path(folder).expanduser().absolute()
    paths = [folder / f"{key}.job" for key in _keys(jobs)]
    make_folder(folder)
    kept = {i: entry for i, path in enumerate(paths) if (entry := _read(path))}

    # No key sees all that a procedure depends on, so one kept job of each is redone. It vouches for its own batch only:
    # the jobs that were kept by the same run, or by one that passed this check.
    samples = {jobs[i].name: i for i in kept}
    outcomes = dict(as_finished(work, {i: jobs[i] for i in samples.values()}, n_jobs, progress=False))
    changed = [name for name, i in samples.items() if joblib.hash(outcomes[i].result) != joblib.hash(kept[i][1].result)]
    batches = {job.name: uuid.uuid4() for job in jobs}
    batches |= {name: kept[i][0] for name, i in samples.items() if name not in changed}
    for i, (batch, outcome) in kept.items():
        if batch == batches[jobs[i].name]:
            outcomes.setdefault(i, outcome)
        else:
            paths[i].unlink(missing_ok=True)
    if kept:
        discarded = f" Those of {some(changed)} were discarded, since the result changed." if changed else ""
        reused = counted(len(outcomes) - len(samples), "job")
        note(f"Reused {reused} from {folder}, after redoing one of each procedure as a check.{discarded}")

    for i, outcome in as_finished(work, {i: job for i, job in enumerate(jobs) if i not in outcomes}, n_jobs, progress):
        outcomes[i] = outcome
        if not outcome.result[1]:
            _write(paths[i], (batches[jobs[i].name], outcome))
    results = results_of(outcomes)
    if not any(failed for _, failed in results):
        for path in paths:
            path.unlink(missing_ok=True)
    return results


def _keys(jobs: Sequence[Job]) -> list[str]:
    tables = {name: joblib.hash(data) for name, data in {job.data.name: job.data for job in jobs}.items()}
    code = {}
    for name, job in {job.name: job for job in jobs}.items():
        try:
            _SteadyPickler(pickled := io.BytesIO()).dump((job.procedure, job.measure))
        except Exception as error:
            raise ValueError(f"cache needs to pickle {name!r} and the measure: {error}. Leave cache out.") from None
        code[name] = hashlib.sha256(pickled.getvalue()).hexdigest()
    return [joblib.hash((tables[j.data.name], j.name, code[j.name], j.seed, trusted(), __version__)) for j in jobs]


class _SteadyPickler(cloudpickle.Pickler):
    """Leaves out what a restart changes: a cell's file name, the order of a set, the id of a notebook's class."""

    def persistent_id(self, value: Any) -> Any:
        if inspect.iscode(value):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, type) and value.__module__ == "__main__":
            methods = filter(inspect.isfunction, vars(value).values())
            return value.__qualname__, [method.__code__ for method in methods]
        return sorted(map(repr, value)) if isinstance(value, set | frozenset) else None


def _write(path: Path, entry: tuple[uuid.UUID, Outcome]) -> None:
    try:
        with whole_file(path) as draft:
            draft.write_bytes(zlib.compress(cloudpickle.dumps(entry)))  # for zlib's checksum
    except Exception as error:  # which must not cost the run
        warn(f"A finished job could not be kept in {path.parent} ({type(error).__name__}). The run goes on.")


def _read(path: Path) -> tuple[uuid.UUID, Outcome] | None:
    with suppress(Exception):  # missing or damaged, or it holds a class that is gone
        return cloudpickle.loads(zlib.decompress(path.read_bytes()))
    return None
