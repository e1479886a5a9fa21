"""Guarantees on a classifier's true error, after Langford's tutorial on prediction theory.

This file lists the public API. Each name is imported on first use, so that `import predbounds`
costs nothing and a bound never waits for pandas or scikit-learn.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_PUBLIC = {
    "bounds.binomial": ["binomial_upper", "binomial_lower"],
    "bounds.kl": ["kl_upper", "kl_lower"],
    "bounds.certificate": ["Certificate"],
    "bounds.occam": ["test_set_bound", "occam_bound"],
    "bounds.coverage": ["two_sigma_interval", "coverage"],
    "bounds.planning": ["required_test_size"],
    "bounds.pac_bayes": ["pac_bayes_bound", "margin_bound", "gaussian_process_bound"],
    "bounds.classes": ["finite_class_bound", "pac_sample_size", "vc_bound", "shell_bound"],
    "bounds.combined": ["train_test_bound"],
    "bounds.compression": ["compression_bound"],
    "bounds.validation": ["cross_validation_bound", "progressive_bound", "nearest_neighbor_bound"],
    "datasets.schema": ["Schema"],
    "datasets.dataset": ["Dataset"],
    "datasets.loading": ["load_dataset"],
    "datasets.shipped": ["list_datasets", "load_published"],
    "datasets.reader": ["read_table"],
    "scoring": ["score", "score_by", "compare", "Comparison", "PairedTest"],
    "trees.tree": ["Tree"],
    "trees.microchoice": ["kraft_sum"],
    "trees.saved": ["save_certificate", "load_certificate", "verify", "RejectedClaim"],
    "learners.id3": ["ID3Classifier"],
    "learners.occam_tree": ["OccamTreeClassifier"],
    "learners.svm": ["MarginSVC"],
    "learners.conjunctions": ["ConjunctionClassifier"],
    "learners.compression": ["CompressionSVC"],
    "learners.gaussian_process": ["SeegerGPC"],
    "learners.neighbors": ["NearestNeighborClassifier"],
    "learners.holdout": ["Certified", "holdout", "train_and_test"],
    "learners.validation": ["k_fold", "progressive_validation"],
    "experiments.procedures": ["holdout_procedure", "train_set_procedure"],
    "experiments.runner": ["run", "RunFailed"],
    "experiments.auditing": ["audit", "Audit", "synthetic_dataset"],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}

__all__ = [*_HOME, "plots"]


def __dir__() -> list[str]:
    return sorted(__all__)


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module(".plots", __name__)
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f".{_HOME[name]}", __name__), name)
    return value
