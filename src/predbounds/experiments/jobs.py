"""Running many seeded jobs through joblib, with the same results for any number of workers."""

import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextvars import copy_context
from functools import cache
from typing import Any

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from .._messages import outbox, warn
from .._trust import trust, trusted
from ..bounds.certificate import Certificate

Warned = list[tuple[type[Warning], str]]


def each_job(
    work: Callable[..., Any], jobs: Sequence[tuple[Any, ...]], n_jobs: int | None, progress: bool
) -> Iterator[Any]:
    """work(*job) for each job, in order. Worker processes' warnings are raised here, once each."""
    try:
        parallel = Parallel(n_jobs=n_jobs, return_as="generator")
    except ValueError:  # the "multiprocessing" backend returns only lists
        parallel = Parallel(n_jobs=n_jobs)
    warned: Warned = []
    signs = trusted()  # here, since joblib may read the jobs in another thread
    results = parallel(delayed(_one_job)(work, job, signs) for job in jobs)
    for result, messages in tqdm(results, total=len(jobs), unit="job", disable=not progress, mininterval=1):
        warned += messages
        yield result
    for category, message in dict.fromkeys(warned):
        warn(message, category)


def _one_job(work: Callable[..., Any], job: tuple[Any, ...], signs: tuple[str, ...]) -> tuple[Any, Warned]:
    # One thread for linear algebra: the order of a sum, and so its last digits, depends on their number.
    with _thread_pools().limit(limits=1), trust(*signs):
        # Threads share the warning filters, so a job in a pool of threads (Dask's too) must leave them alone.
        if threading.current_thread() is not threading.main_thread():
            context = copy_context()
            context.run(outbox.set, [])
            return context.run(work, *job), context[outbox] or []
        with warnings.catch_warnings(record=True) as caught:
            return work(*job), [(w.category, str(w.message)) for w in caught]


@cache
def _thread_pools() -> ThreadpoolController:
    import sklearn.svm  # noqa: F401  # loads the libraries whose pools the controller must find

    return ThreadpoolController()


def unpack(result: Any) -> tuple[Any, Certificate]:
    """A procedure's result, checked."""
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], Certificate)):
        raise ValueError(f"A procedure must return Certified(estimator, certificate), not {type(result).__name__}.")
    return result
