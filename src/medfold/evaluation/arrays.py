"""Arithmetic that neither overflows nor warns, and in which NaN means undefined."""

import numpy as np
from numpy.typing import ArrayLike


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> np.ndarray:
    """The quotient of two totals, NaN for 0 / 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(numerator, denominator)


def defined_mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean of the values that are defined."""
    return ratio(np.nansum(values, axis), (~np.isnan(values)).sum(axis, dtype=values.dtype))


def defined_variance(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The sample variance of the values that are defined; it takes two."""
    squares = (values - np.expand_dims(defined_mean(values, axis), axis)) ** 2
    return ratio(np.nansum(squares, axis), np.maximum((~np.isnan(values)).sum(axis) - 1, 0))


def log_sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return np.minimum(log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds)))


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(log_sigmoid(log_odds))


def softmax_log_odds(logits: np.ndarray) -> np.ndarray:
    """Each class's log-odds against all others, which keep their order where probabilities saturate."""
    logits = logits.astype(np.float64)
    before = np.logaddexp.accumulate(logits, axis=1)
    after = np.logaddexp.accumulate(logits[:, ::-1], axis=1)[:, ::-1]
    nothing = np.full((len(logits), 1), -np.inf)
    return logits - np.logaddexp(np.hstack([nothing, before[:, :-1]]), np.hstack([after[:, 1:], nothing]))


def one_hot(numbers: np.ndarray, classes: int) -> np.ndarray:
    return numbers[:, None] == np.arange(classes)


def any_of(cells: np.ndarray) -> np.ndarray:
    """For each row, 1 if any cell is 1, 0 if all are 0, and otherwise not known."""
    return np.where((cells == 1).any(axis=1), 1, cells.sum(axis=1))
