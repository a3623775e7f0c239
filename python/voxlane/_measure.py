"""Numbers about an image. These compute at once, over the finite values of all components."""

from __future__ import annotations

import dataclasses

from . import _core
from ._image import ImageLike, borrow, core_context
from ._types import Array, Index, Point


@dataclasses.dataclass(frozen=True)
class Summary:
    """The variance is over count - 1, as ITK's. With no finite value, all but `count` are NaN."""

    min: float
    max: float
    mean: float
    variance: float
    count: int


@dataclasses.dataclass(frozen=True, eq=False)
class Histogram:
    """Bin i counts edges[i] <= value < edges[i + 1]; the last holds its upper edge too."""

    edges: Array
    counts: Array


@dataclasses.dataclass(frozen=True)
class LabelMeasures:
    """One label. A list of these makes a pandas.DataFrame.

    Attributes:
        volume: in mm³, or mm² in 2D
        centroid: in LPS millimetres
        start, size: the smallest box that holds it, as `crop` takes one
        min, max, mean, variance: of the finite intensities, or NaN without any
    """

    label: int
    voxels: int
    volume: float
    centroid: Point
    start: Index
    size: Index
    min: float
    max: float
    mean: float
    variance: float


def summarize(image: ImageLike) -> Summary:
    """The range, mean and variance of the finite values."""
    source = borrow(image)
    return Summary(**_core.summarize(source._core, core_context(source)))


def histogram(
    image: ImageLike, bins: int = 256, *, lower: float | None = None, upper: float | None = None
) -> Histogram:
    """As NumPy's. The bounds are by default the smallest and the largest finite value."""
    source = borrow(image)
    options = {"bins": bins, "lower": lower, "upper": upper}
    return Histogram(**_core.histogram(source._core, options, core_context(source)))


def measure_labels(labels: ImageLike, intensity: ImageLike | None = None) -> list[LabelMeasures]:
    """An entry for each label but 0, in their order. `intensity` lies on the same grid."""
    source = borrow(labels)
    values = None if intensity is None else borrow(intensity, beside=source)._core
    rows = _core.measure_labels(source._core, values, core_context(source))
    return [LabelMeasures(**row) for row in rows]
