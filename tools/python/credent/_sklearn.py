"""scikit-learn's conventions, without the second that importing it takes."""

from __future__ import annotations

import copy
import sys
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from credent import _core

if TYPE_CHECKING:
    from sklearn.mixture import GaussianMixture
    from typing_extensions import Self

    from credent._arrays import Array
    from credent._mixture import Mixture


class Estimator:
    """What `BaseEstimator` offers, for a dataclass whose fields are the parameters."""

    __dataclass_fields__: Any
    #: scikit-learn's `clone` carries an attribute of this name over.
    _metadata_request: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def set_params(self, **params: Any) -> Self:
        """Changes the constructor's arguments, for the next fit."""
        for name, value in params.items():
            if name not in self.__dataclass_fields__:
                raise ValueError(
                    f"Invalid parameter {name!r} for {type(self).__name__}; "
                    f"choose from {', '.join(self.__dataclass_fields__)}"
                )
            setattr(self, name, value)
        return self

    def get_metadata_routing(self) -> Any:
        """Takes `sample_weight` wherever scikit-learn routes it, unless told otherwise."""
        from sklearn.utils.metadata_routing import MetadataRequest

        if "_metadata_request" in vars(self):
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.partial_fit, request.score):
            method.add_request(param="sample_weight", alias=True)
        return request

    def set_fit_request(self, **aliases: bool | str | None) -> Self:
        """Says which metadata scikit-learn routes to `fit`, such as `groups=True`."""
        return self._request("fit", aliases)

    def set_partial_fit_request(self, **aliases: bool | str | None) -> Self:
        """The same for `partial_fit`."""
        return self._request("partial_fit", aliases)

    def set_score_request(self, **aliases: bool | str | None) -> Self:
        """The same for `score`."""
        return self._request("score", aliases)

    def _request(self, method: str, aliases: dict[str, bool | str | None]) -> Self:
        request = self.get_metadata_routing()
        for name, alias in aliases.items():
            getattr(request, method).add_request(param=name, alias=alias)
        self._metadata_request = request
        return self

    def __repr__(self) -> str:
        changed = (
            f"{field.name}={getattr(self, field.name)!r}"
            for field in fields(self)  # type: ignore[arg-type]
            if repr(getattr(self, field.name)) != repr(field.default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"


class _NotFittedError(ValueError, AttributeError):
    pass


def not_fitted(estimator: object) -> Exception:
    """Only a program that has imported scikit-learn can be waiting for its exception."""
    kind = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", _NotFittedError)
    return kind(f"this {type(estimator).__name__} is not fitted yet; call fit first")


def parameters_of(fitted: GaussianMixture) -> tuple[Array, Array, Array, list[str]]:
    if not hasattr(fitted, "covariances_"):
        raise not_fitted(fitted)
    count, d = fitted.means_.shape
    covariances = np.asarray(fitted.covariances_)
    if fitted.covariance_type in ("diag", "spherical"):
        covariances = covariances.reshape(count, -1, 1) * np.eye(d)
    names = list(getattr(fitted, "feature_names_in_", ()))
    return fitted.weights_, fitted.means_, np.broadcast_to(covariances, (count, d, d)), names


def fitted_mixture(mixture: Mixture) -> GaussianMixture:
    from sklearn.mixture import GaussianMixture

    d = mixture.dimension
    # Side by side in columns is stacked in rows, each transposed.
    roots = np.triu(np.linalg.inv(mixture._model.factors().T.reshape(-1, d, d)))
    result = GaussianMixture(len(mixture))
    result.weights_ = mixture.weights
    result.means_ = np.ascontiguousarray(mixture.means)
    result.covariances_ = mixture.covariances
    result.precisions_cholesky_ = roots
    result.precisions_ = roots @ roots.transpose(0, 2, 1)
    result.converged_, result.n_iter_, result.lower_bound_ = True, 0, -np.inf
    result.n_features_in_ = d
    if list(mixture.columns) != _core.default_names(d):
        result.feature_names_in_ = np.array(mixture.columns, dtype=object)
    return result
