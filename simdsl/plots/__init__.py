"""Pictures of measures. Each function draws on `ax`, or on a new pyplot figure, and returns the axes."""

from simdsl.plots.heat import agreement, heat_map, matrix
from simdsl.plots.pairs import against
from simdsl.plots.plane import neighbourhood, unit_circle
from simdsl.plots.profiles import profile, surface

__all__ = ["against", "agreement", "heat_map", "matrix", "neighbourhood", "profile", "surface", "unit_circle"]
