"""Pictures of measures. Each function draws on `ax`, or on a new pyplot figure, and returns the axes."""

from simdsl.present.plots.heat import agreement, heat_map, matrix
from simdsl.present.plots.plane import neighbourhood, unit_circle
from simdsl.present.plots.profiles import profile, surface
from simdsl.present.plots.scatter import against

__all__ = ["against", "agreement", "heat_map", "matrix", "neighbourhood", "profile", "surface", "unit_circle"]
