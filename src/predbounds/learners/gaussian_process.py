"""scikit-learn's Gaussian process classifier, with Seeger's PAC-Bayes bound."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.linalg import solve_triangular
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel

from ..bounds.checks import Floats, check_tried
from ..bounds.pac_bayes import gaussian_process_bound
from ..datasets.schema import Schema, draw_set_aside, open_schema
from .binary import GaussianPosteriorClassifier
from .inputs import draw_seed
from .kernels import Features, mean_squared_distance

_WIDTHS = (1 / 3, 1, 3)  # gamma × the mean squared distance between set-aside rows
_AMPLITUDES = (3, 30)
_TRAINING_ROWS = 1000  # fitting costs their cube. The bound still counts every row.


class SeegerGPC(GaussianPosteriorClassifier):
    """A two-class Gaussian process classifier (Laplace's approximation) that certifies itself.

    `kernel` is one of scikit-learn's, fixed in advance and never fitted, or None for a paid grid of
    Gaussian kernels. It acts on features that are scaled by set-aside rows, as in MarginSVC.

    After `fit`: `certificate_` (stochastic), `gpc_` (scikit-learn's classifier), `set_aside_` and `schema_`.
    """

    def __init__(
        self,
        *,
        kernel: Any = None,
        method: str = "maurer",
        delta: float = 0.05,
        tried: int = 1,
        schema: Schema | None = None,
        random_state: Any = None,
    ) -> None:
        self.kernel = kernel
        self.method = method
        self.delta = delta
        self.tried = tried
        self.schema = schema
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit a posterior under each kernel, and keep the one with the smallest bound."""
        frame, signs = self._read_signs(X, y)
        m, seed = len(signs), draw_seed(self.random_state)
        aside = self.set_aside_ = draw_set_aside(m, seed)
        counted = np.delete(np.arange(m), aside)
        # The posterior may read any rows, so make sure that both classes are among them.
        training = np.union1d(draw_set_aside(m, seed, _TRAINING_ROWS), (signs.argmin(), signs.argmax()))
        rows = frame.iloc[aside]
        self._features = Features(self.schema or open_schema(rows, signs[aside]), rows, "standard")
        self.schema_ = self._features.schema
        vectors = self._features(self.schema_.encode(frame))

        distance = mean_squared_distance(vectors[aside])
        grid = [ConstantKernel(a) * RBF(np.sqrt(distance / (2 * w))) for w in _WIDTHS for a in _AMPLITUDES]
        kernels = grid if self.kernel is None else [self.kernel]
        tried, found = check_tried(self.tried) * len(kernels), []
        if (
            self.kernel is not None
            and (spectrum := np.linalg.eigvalsh(self.kernel(vectors[training])))[0] < -1e-10 * spectrum[-1]
        ):
            raise ValueError("kernel is not positive semidefinite on these features, so it is no prior. Use another.")
        for kernel in kernels:
            # With an optimizer, scikit-learn would fit the kernel, and so the prior, to the counted rows.
            gpc = GaussianProcessClassifier(kernel, optimizer=None).fit(vectors[training], signs[training])
            margins = signs[counted] * _latent_scores(gpc, vectors[counted])
            bound = gaussian_process_bound(margins, kl=_kl(gpc), delta=self.delta, tried=tried, method=self.method)
            found.append((bound, gpc))
        best, self.gpc_ = min(found, key=lambda entry: entry[0].upper)
        self.certificate_ = replace(
            best,
            ingredients={**best.ingredients, "set_aside": len(aside)},
            assumptions=self._assumptions(tried),
        )
        return self

    def decision_function(self, X: Any) -> Floats:
        """The latent mean over its standard deviation."""
        frame = self._read_features(X)
        return _latent_scores(self.gpc_, self._features(self.schema_.encode(frame)))


def _kl(gpc: GaussianProcessClassifier) -> float:
    """½[ln det(I + KW) + tr (I + KW)⁻¹ + αᵀKα − n]. scikit-learn's L·Lᵀ = I + W^½·K·W^½ has the same spectrum."""
    laplace = gpc.base_estimator_
    L, alpha = laplace.L_, laplace.y_train_ - laplace.pi_
    trace = np.sum(solve_triangular(L, np.eye(len(L)), lower=True) ** 2)
    fit = alpha @ laplace.kernel_(laplace.X_train_) @ alpha
    return float(2 * np.log(np.diag(L)).sum() + trace + fit - len(L)) / 2 + 1e-9  # rounded up


def _latent_scores(gpc: GaussianProcessClassifier, X: Floats) -> Floats:
    """mean(x)/sd(x) under the latent posterior; predict_proba would blur in the likelihood."""
    laplace, scores = gpc.base_estimator_, []
    for block in np.array_split(X, len(X) // 2000 + 1):
        K = laplace.kernel_(laplace.X_train_, block)
        v = solve_triangular(laplace.L_, laplace.W_sr_[:, None] * K, lower=True)
        variance = laplace.kernel_.diag(block) - np.einsum("ij,ij->j", v, v)
        if (variance <= 0).any():
            raise ValueError("kernel gives some rows no variance. Use a positive definite kernel, or add a constant.")
        scores.append(K.T @ (laplace.y_train_ - laplace.pi_) / np.sqrt(variance))
    return np.concatenate(scores)
