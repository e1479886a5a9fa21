"""Running many seeded jobs through joblib, with the same results for any number of workers."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from ..bounds.certificate import Certificate

Warned = list[tuple[type[Warning], str]]


def each_job(
    work: Callable[..., Any], jobs: Sequence[tuple[Any, ...]], n_jobs: int | None, progress: bool
) -> Iterator[Any]:
    """work(*job) for each job, in order. Workers' warnings are raised here, once each."""
    backend = get_active_backend()[0]
    streams = getattr(backend, "supports_return_generator", False)
    parallel = Parallel(n_jobs=n_jobs, return_as="generator" if streams else "list")
    # Warning filters are shared by threads, so only a job that has its process to itself may catch them.
    isolated = not getattr(backend, "uses_threads", False) and type(backend).__name__ != "DaskDistributedBackend"
    warned: Warned = []
    results = parallel(delayed(_one_job)(work, job, isolated) for job in jobs)
    for result, messages in tqdm(results, total=len(jobs), unit="job", disable=not progress, mininterval=1):
        warned += messages
        yield result
    for category, message in dict.fromkeys(warned):
        warnings.warn(message, category, stacklevel=3)


def _one_job(work: Callable[..., Any], job: tuple[Any, ...], isolated: bool) -> tuple[Any, Warned]:
    # One thread for linear algebra: the order of a sum, and so its last digits, depends on their number.
    with _thread_pools().limit(limits=1):
        if not isolated:
            return work(*job), []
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
