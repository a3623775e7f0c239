"""The public face of a source."""

import functools
import math
from typing import Any, NoReturn, Self

import dask.array as da
import numpy as np
from numpy.typing import ArrayLike

from .. import _arrays
from .._image import Image
from .._steps import absent_image
from .._types import Format, Geometry, placed, size_of_array
from ._source import ArraySource, Source, largest_block


class Volume:
    """A lazy Dask array with its place in space. The arguments are those of voxlane.Image."""

    def __init__(
        self,
        array: da.Array,
        *,
        spacing: ArrayLike | None = None,
        origin: ArrayLike | None = None,
        direction: ArrayLike | None = None,
        vector: bool = False,
    ) -> None:
        if not isinstance(array, da.Array):
            raise TypeError(f"expected a Dask array, not {type(array).__name__}")
        if not math.prod(array.shape) > 0:
            raise ValueError(f"a volume needs a known shape that is not empty, not {array.shape}")
        geometry = placed(Geometry(size_of_array(array.shape, vector)), spacing, origin, direction)
        pixel_type = _arrays.pixel_type_for(array.dtype.name)
        components = array.shape[-1] if vector else 1
        format = Format(geometry, pixel_type, components, array.ndim - vector == 3)
        absent_image(format)  # which checks it
        # Slicing can leave empty chunks.
        chunks = [tuple(filter(None, lengths)) for lengths in array.chunks]
        array = array.rechunk((*chunks[:-1], -1) if vector else tuple(chunks))
        # A Dask array can be assigned to, and its copy costs nothing.
        array = array[..., 0] if vector and components == 1 else array.copy()
        self._source: Source = ArraySource(array, format)
        self._unit = "millimeter"

    @classmethod
    def _of(cls, source: Source, unit: str) -> Self:
        volume = object.__new__(cls)
        volume._source, volume._unit = source, unit
        return volume

    @property
    def geometry(self) -> Geometry:
        """In millimetres, and as (x, y, z)."""
        return self._source.format.geometry

    @property
    def shape(self) -> tuple[int, ...]:
        """That of `array`."""
        return self._source.format.shape_of(self.geometry.size)

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of each value."""
        return np.dtype(self._source.format.type)

    @functools.cached_property
    def _array(self) -> da.Array:
        return self._source.as_array()

    @property
    def array(self) -> da.Array:
        """The voxels as a Dask array, indexed [z, y, x]."""
        array: da.Array = self._array.copy()
        return array

    def __array__(self, dtype: object = None, copy: object = None) -> NoReturn:
        raise TypeError("a Volume may be of any size; take its .array, or .compute() all of it")

    def compute(self) -> Image:
        """All of it, in this process."""
        return Image(
            self.array.compute(),
            spacing=self.geometry.spacing,
            origin=self.geometry.origin,
            direction=self.geometry.direction,
            vector=self._source.format.components > 1,
        )

    def __repr__(self) -> str:
        size = "x".join(map(str, self.geometry.size))
        block = "x".join(map(str, largest_block(self._source.edges)))
        return f"<voxlane.dask.Volume {size} of {self.dtype}, in blocks of {block}>"
