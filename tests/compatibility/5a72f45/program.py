"""A user's program, written against release 5a72f45. Never edit it: its results must stay what that release gave."""

import numpy as np
from sklearn.naive_bayes import GaussianNB

import predbounds as pb


def claim(certificate):
    """All that a certificate holds, but for the wording of its assumptions."""
    return {key: value for key, value in certificate.to_dict().items() if key != "assumptions"}


def theorems(folder):
    losses = np.r_[np.full(50, 0.2), np.full(50, 0.3)]
    certificates = [
        pb.pick_to_learn_bound(10, 100),
        pb.loss_bound(losses),
        pb.loss_bound(losses, method="betting", two_sided=True),
        pb.loss_bound(losses, clusters=np.arange(100) // 4),
    ]
    return list(map(claim, certificates))


def protocols(folder):
    data = pb.load_dataset("ringnorm")
    X, y, unlabelled = data.X[:600], data.y[:600], data.X[600:2000]
    refitted = pb.holdout_and_refit(GaussianNB(), X, y, unlabelled=unlabelled, random_state=0)
    picked = pb.PickToLearnClassifier(GaussianNB(), random_state=0).fit(X, y)
    return [claim(refitted.certificate), claim(picked.certificate_)]


PARTS = [theorems, protocols]
