"""Properties as matrices of float64 values show them, to hold proofs against."""

from itertools import product

import numpy as np

import simdsl as sd

CELLS = (1, 1), (1, 0), (0, 1), (0, 0)


def tables(domain):
    """Rows with zeros, ties and negative entries. All their entries are exact in float64."""
    if domain == "binary":
        yield from (np.array(list(product((0.0, 1.0), repeat=length))) for length in (1, 2, 5))
        return
    random = np.random.default_rng(0)
    for length, scale in product((1, 2, 3), (1, 0.125, 4)):
        rows = random.integers(-3 if domain == "real" else 0, 4, (14, length)) * float(scale)
        rows[0], rows[1], rows[2], rows[3] = 0, rows[4], 2 * rows[4], scale
        yield rows


def matrix(measure, rows, defined_only):
    """NaN where it has no value, or with `defined_only` none as written."""
    measure = sd.measure(measure, undefined=float("nan")) if defined_only else measure
    return np.asarray(measure.pairwise(rows, rows.copy(), engine="numpy"))


def exceeds(high, low):
    with np.errstate(invalid="ignore"):
        return bool(((high > low) & ~np.isclose(high, low, rtol=1e-7, atol=1e-7)).any())


def least_coordinate_variance(distances):
    """The least eigenvalue of PCoA, relative to the largest squared distance."""
    centring, squares = np.eye(len(distances)) - 1 / len(distances), np.asarray(distances) ** 2
    return np.linalg.eigvalsh(-centring @ squares @ centring / 2)[0] / (squares.max() or 1)


def is_broken(name, measure, rows, defined_only):
    s = matrix(measure, rows, defined_only)

    def longer(cell):
        x, y = (np.column_stack([rows, np.full(len(rows), entry)]) for entry in cell)
        return matrix(measure, np.vstack([x, y]), defined_only)[: len(rows), len(rows) :]

    match name:
        case "symmetric":
            return exceeds(s, s.T)
        case "positive" | "normalized":
            return exceeds(0, s) or (name == "normalized" and exceeds(s, 1))
        case "maximal":
            return exceeds(s, np.diag(s)[:, None])
        case "monotone":
            return exceeds(s, longer(CELLS[0])) or any(exceeds(longer(cell), s) for cell in CELLS[1:3])
        case "ignores_d":
            return exceeds(s, longer(CELLS[3])) or exceeds(longer(CELLS[3]), s)
        case "euclidean":
            if exceeds(0, s) or exceeds(s, s.T) or exceeds(np.diag(s), 1e-6) or np.isinf(s).any():
                return True
            return not np.isnan(s).any() and least_coordinate_variance(s) < -1e-7
        case "psd":
            size = np.abs(s).max()
            return size < 1e100 and (exceeds(s, s.T) or np.linalg.eigvalsh(s)[0] < -1e-7 * max(size, 1))
    with np.errstate(invalid="ignore"):
        has_detour = exceeds(s[:, None, :], s[:, :, None] + s)
    same = (rows[:, None] == rows).all(axis=2)
    is_separating = not (exceeds(np.abs(s[same]), 0) or (s[~same] == 0).any() or exceeds(s, s.T))
    return has_detour or (name == "metric" and not is_separating)


def rank_differently(first, second):
    """Whether some two cells are in one order in the first matrix, and clearly in the other in the second."""
    usable = np.isfinite(first) & np.isfinite(second)
    one, other = (np.subtract.outer(own[usable], own[usable]) for own in (first, second))
    return bool(((one > 1e-6) & (other < -1e-6)).any())
