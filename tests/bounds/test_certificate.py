import json
import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pytest

import predbounds as pb


def test_it_is_frozen_and_survives_pickle_and_json():
    certificate = pb.occam_bound(np.int64(3), 100, bits=np.float32(4.5), tried=2, two_sided=True)
    assert pickle.loads(pickle.dumps(certificate)) == certificate
    assert pb.Certificate.from_dict(json.loads(json.dumps(certificate.to_dict()))) == certificate
    assert len({certificate, certificate}) == 1
    with pytest.raises(FrozenInstanceError):
        certificate.upper = 0
    with pytest.raises(TypeError):
        certificate.ingredients["bits"] = 0


def test_the_sentence_rounds_outward_and_says_its_sides():
    assert "at most 5.20% (accuracy at least 94.80%)" in str(pb.test_set_bound(7, 250))  # 5.1947
    two_sided = str(pb.test_set_bound(2, 6, two_sided=True))  # 4.3272 to 77.7222
    assert "between 4.32% and 77.73%" in two_sided
    assert "two-sided" in two_sided
    assert "100%" not in str(pb.test_set_bound(0, 10**12, delta=1e-20))
    assert "2^15000" in str(pb.test_set_bound(1, 10**5, tried=2**15000))
    assert "vacuous" in str(pb.test_set_bound(3, 3))


def test_users_may_build_one_and_their_text_stays_text():
    own = pb.Certificate(upper=0.3, delta=0.1, m=10, errors=1, theorem="<b>mine")
    assert own.error_rate == 0.1
    assert "&lt;b&gt;mine" in own._repr_html_()
    for wrong in ({"upper": 1.2}, {"upper": np.nan}, {"lower": 0.1}, {"errors": 11}, {"delta": 0}):
        with pytest.raises(ValueError, match=next(iter(wrong))):
            pb.Certificate(**own.to_dict() | wrong)


def test_deterministic():
    margin = pb.margin_bound([0.5] * 500)
    assert "does not bound predict" in str(margin)
    doubled = margin.deterministic()
    assert (doubled.upper, doubled.classifier) == (2 * margin.upper, "deterministic")
    assert "does not bound predict" not in str(doubled)
    assert doubled.deterministic() is doubled
    assert pb.margin_bound([0.0]).deterministic().upper == 1
    for stochastic in (pb.pac_bayes_bound(0.1, 100, kl=1), pb.progressive_bound(1, 100)):
        with pytest.raises(ValueError, match="no bound on a deterministic"):
            stochastic.deterministic()
