"""The learner as a scikit-learn classifier."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arguments import checks_types
from ..config import parse
from ..errors import UserError
from ..quantise import quantise
from ..readings.headers import identifiers, parse_headers
from .arrays import Floats, Ints, Mask
from .export import features_for, new_config
from .ranges import scale_for, widened
from .selection import DEFAULT_BOXES, fit_codes
from .strays import strays


class BadInput(UserError, ValueError, TypeError):
    """Our users catch UserError, and scikit-learn expects one of the other two."""


class ReceptronClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Voting boxes and weight functions, or with `rules` an ordered list of plain boxes.

    It decides in the board's integers. Keep the rows of a time series in their order, since
    contiguous blocks of them choose the model.
    """

    def __init__(self, boxes: int = DEFAULT_BOXES, rules: bool = False) -> None:
        self.boxes = boxes
        self.rules = rules

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        least = 1 if self.rules else 0
        if not isinstance(self.boxes, Integral | int) or self.boxes < least:
            raise BadInput(f"boxes must be a whole number from {least} up, not {self.boxes!r}")
        values, targets = _validated(validate_data, self, X, y, dtype=np.float64)
        _validated(check_classification_targets, targets)
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise BadInput("y has only one class, and a classifier needs two")
        is_usual = ~strays(values, labels).any(axis=1)
        values, labels = values[is_usual], labels[is_usual]
        self.scales_ = [scale_for(column) for column in values.T]
        self.extremes_ = np.array([values.min(axis=0), values.max(axis=0)])
        codes = self._codes(values)
        self.kind_, self.model_, _ = fit_codes(
            codes, labels, max_boxes=self.boxes, rules=self.rules
        )
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Always one of `classes_`, even where a board would say unknown."""
        codes = self._codes(self._checked(X))
        return np.asarray(self.classes_[self.model_.predict(codes)])

    def known(self, X: ArrayLike) -> Mask:
        """Where a board gives `predict`'s answer. Elsewhere it says unknown."""
        values = self._checked(X)
        known = self.model_.is_near(self._codes(values))
        for j in self.model_.inputs:
            first, last = self.scales_[j].window(*widened(self.extremes_[:, j]))
            codes = self.scales_[j].nearest(values[:, j])
            least, most = self.scales_[j].limits
            known &= (codes >= first) & (codes <= last)
            known &= (values[:, j] >= least) & (values[:, j] <= most)
        return np.asarray(known)

    @checks_types
    def to_config(self, name: str = "label", columns: Sequence[str] | None = None) -> str:
        """The text of a config, or a `ConfigError` if the model is too large for a board.

        `columns` default to those of the data frame that was fitted, or else x0, x1, ...
        """
        check_is_fitted(self)
        if columns is None:
            unnamed = [f"x{j}" for j in range(self.n_features_in_)]
            columns = list(getattr(self, "feature_names_in_", unnamed))
        if len(columns) != self.n_features_in_:
            raise BadInput(f"{len(columns)} columns were named, for {self.n_features_in_} inputs")
        headers = parse_headers(columns)
        features = features_for(headers, identifiers(headers), self.scales_)
        classes = [str(label) for label in self.classes_]
        text = new_config(name, classes, features, self.model_, self.extremes_)
        quantise(parse(text, "the exported config"))
        return text

    def _checked(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return np.asarray(_validated(validate_data, self, X, dtype=np.float64, reset=False))

    def _codes(self, values: Floats) -> Ints:
        return np.column_stack([s.code(v) for s, v in zip(self.scales_, values.T, strict=True)])


def _validated(check: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    try:
        return check(*args, **kwargs)
    except (ValueError, TypeError) as error:
        raise BadInput(str(error)) from None
