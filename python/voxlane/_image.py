"""The image, and who may write the memory that it reads."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _arrays, _core, _foreign
from ._context import Context, context_for, context_of_array, entered_or, plain_context
from ._core import Image as CoreImage
from ._types import Array, Format, Geometry, Index, Point, placed, size_of_array

if TYPE_CHECKING:
    from ._steps import Step


class Loan(NamedTuple):
    """Memory that an image shares with an array."""

    device: str
    is_writable: bool = True
    is_nibabel: bool = False


class _SupportsDlpack(Protocol):
    def __dlpack_device__(self) -> Any: ...


class _ItkImage(Protocol):
    def GetSpacing(self) -> Any: ...


class _NibabelImage(Protocol):
    @property
    def dataobj(self) -> Any: ...


class Image:
    """A 2D or 3D image with its place in space. Operations on it are lazy: they run, fused, when
    voxels are asked for.

    Args:
        source: an array indexed [z, y, x] or [y, x], or an image, whose geometry is kept
        spacing: millimetres along (x, y, z)
        origin: the centre of the first voxel, in LPS millimetres
        direction: 3x3 or 2x2 numbers, whose columns are the image's axes in LPS
        vector: whether the array's last axis holds each voxel's components
        copy: False shares the array's memory, or raises ValueError if it cannot. Every call on
            such an image is finished when it returns.
    """

    __slots__ = ("__weakref__", "_context", "_core", "_has_z_axis", "_kin", "_loan", "_step")
    # So that `array + image` is voxlane's sum.
    __array_priority__ = 100

    _core: CoreImage
    _has_z_axis: bool
    _context: Context | None
    """Where it was made, if that was chosen."""
    _loan: Loan | None
    """Set if an array can change its voxels."""
    _kin: list[weakref.ref[Image]] | None
    """While `run` lets it stay lazy on an array: all such images, which end with that call."""
    _step: Step | None
    """How it was made, while voxlane.dask follows a function."""

    def __init__(
        self,
        source: ImageLike,
        *,
        spacing: ArrayLike | None = None,
        origin: ArrayLike | None = None,
        direction: ArrayLike | None = None,
        vector: bool = False,
        copy: bool = True,
    ) -> None:
        image = borrow(source, vector=vector, must_share=not copy)
        core = image._core.with_geometry(placed(image.geometry, spacing, origin, direction))
        self._set(core, image._has_z_axis, entered_or(image._context))
        if image._loan and not copy:
            self._loan = image._loan._replace(is_nibabel=False)
        else:
            self._guard_against([image])

    def _set(self, core: CoreImage, has_z_axis: bool, context: Context | None) -> None:
        self._core = core
        self._has_z_axis = has_z_axis
        self._context = context
        self._loan = None
        self._kin = None
        self._step = None

    def _guard_against(self, inputs: Sequence[Image]) -> None:
        """Computes this now if an array can change what it is made from."""
        for image in inputs:
            if image._loan:
                self._core = self._core.evaluate_apart(core_context(self))
                return
            if image._kin is not None:
                self._kin = image._kin
                self._kin.append(weakref.ref(self))

    @property
    def geometry(self) -> Geometry:
        """Size, spacing, origin and direction in one."""
        return Geometry(**self._core.geometry())

    @property
    def size(self) -> Index:
        """Voxels along (x, y, z). A 2D image has depth 1."""
        return self.geometry.size

    @property
    def spacing(self) -> Point:
        """Millimetres along (x, y, z)."""
        return self.geometry.spacing

    @property
    def origin(self) -> Point:
        """The centre of the first voxel, in LPS millimetres."""
        return self.geometry.origin

    @property
    def direction(self) -> tuple[float, ...]:
        """Nine numbers, row by row; the columns are the image's axes in LPS."""
        return self.geometry.direction

    @property
    def components(self) -> int:
        """The values in each voxel."""
        return self._core.components()

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of each value."""
        return np.dtype(self._core.type())

    @property
    def shape(self) -> tuple[int, ...]:
        """That of its arrays: [z, y, x] or [y, x], and then the components if there are several."""
        format = format_of(self)
        return format.shape_of(format.geometry.size)

    @property
    def ndim(self) -> int:
        """The length of `shape`."""
        return len(self.shape)

    def evaluate(self) -> Self:
        """Computes the image now, and keeps it on the device, where later work finds it."""
        if not self._loan:
            self._core = self._core.evaluate(core_context(self))
        return self

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        """Always a new array, on every device."""
        if copy is False:
            raise ValueError("an image gives NumPy a copy; from_dlpack shares its memory")
        array = np.empty(self.shape, self.dtype)
        _core.copy_to(borrow(self)._core, array, core_context(self))
        return array if dtype is None else array.astype(dtype, copy=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, _, ordinal = self._lending_device().partition(":")
        return (_arrays.CUDA, int(ordinal)) if kind == "cuda" else (_arrays.CPU, 0)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Shares the voxels. They are finished by then, so any `stream` may use them at once."""
        device, home = self._lending_device(), self.__dlpack_device__()
        if dl_device is not None and tuple(dl_device) not in (home, (_arrays.CPU, 0)):
            raise BufferError(f"the image is on {device}, and DLPack's device {dl_device} is not")
        if device.startswith("opencl") or tuple(dl_device or home) != home:
            if copy is False:
                raise BufferError(f"the image is on {device}, so the host can only get a copy")
            return _core.marked_as_copy(np.asarray(self).__dlpack__(max_version=max_version))

        if self._loan and not self._loan.is_writable:
            # PyTorch and CuPy would write it all the same.
            if copy is False:
                raise BufferError("the image is a view of a read-only array, which is not lent on")
            copy = True
        core = borrow(self)._core
        context = plain_context(device)._core if self._loan else core_context(self)
        if copy:
            core = core.evaluate_apart(context)
        elif not self._loan:
            del core
            self._core = self._core.evaluate(context)
            # Images that were made from this one keep the old memory, which no array can write.
            if _core.place_of(self._core) == (device, True):
                self._core = self._core.evaluate_apart(context)
            core = self._core
        if (_core.place_of(core) or [None])[0] != device:
            raise BufferError(f"the image does not fit the memory that it may take on {device}")
        if not copy and not self._loan:
            self._loan = Loan(device)
        lent = _core.lend(core, self.shape, plain_context(device)._core, *home)
        capsule = lent.__dlpack__(max_version=max_version)
        return _core.marked_as_copy(capsule) if copy else capsule

    def _lending_device(self) -> str:
        return self._loan.device if self._loan else context_for(self._context).device.name

    def _parts(self) -> _foreign.Parts:
        return _foreign.Parts(np.asarray(self), self.geometry, self.components > 1)

    def to_sitk(self) -> Any:
        """A SimpleITK.Image with the same voxels in the same place."""
        return _foreign.to_sitk(self._parts())

    def to_itk(self) -> Any:
        """An itk.Image, or an itk.VectorImage, with the same voxels in the same place."""
        return _foreign.to_itk(self._parts())

    def to_nibabel(self) -> Any:
        """A nibabel.Nifti1Image, indexed [x, y, z] and with an affine to RAS, as nibabel's are."""
        return _foreign.to_nibabel(self._parts())

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (np.asarray(self), self.geometry, self.components > 1)

    def __repr__(self) -> str:
        geometry, axes = self.geometry, 3 if self._has_z_axis else 2
        size = "x".join(map(str, geometry.size[:axes]))
        spacing = "x".join(f"{length:g}" for length in geometry.spacing[:axes])
        values = f"{self.components} x " * (self.components > 1) + self.dtype.name
        return f"<voxlane.Image {size} of {values}, spacing {spacing} mm>"

    def _repr_html_(self) -> str:
        from ._notebook import slices_as_html

        return slices_as_html(self)

    def __bool__(self) -> bool:
        raise ValueError("an image is neither true nor false; combine masks with & | ~")

    def _apply(self, name: str, other: float | ImageLike) -> Image:
        return _steps.apply(name, self, {"value": other})

    def _formula(self, formula: str, other: float | ImageLike = 0) -> Image:
        """`{b}` stands for `other`."""
        if not _steps.is_number(other):
            settings = {"formula": formula.format(b="b"), "with": other}
            return _steps.apply("expression", self, settings)
        number = repr(float(other))
        number = {"inf": "1/0", "-inf": "-1/0", "nan": "0/0"}.get(number, number)
        return _steps.apply("expression", self, {"formula": formula.format(b=f"({number})")})

    def __add__(self, other: float | ImageLike) -> Image:
        return self._apply("add", other)

    def __sub__(self, other: float | ImageLike) -> Image:
        return self._apply("subtract", other)

    def __mul__(self, other: float | ImageLike) -> Image:
        return self._apply("multiply", other)

    def __truediv__(self, other: float | ImageLike) -> Image:
        return self._apply("divide", other)

    def __rsub__(self, other: float | ImageLike) -> Image:
        return self._formula("{b} - a", other)

    def __rtruediv__(self, other: float | ImageLike) -> Image:
        return self._formula("{b} / a", other)

    def __pow__(self, other: float | ImageLike) -> Image:
        return self._formula("a ^ {b}", other)

    def __neg__(self) -> Image:
        return self._apply("multiply", -1)

    def __abs__(self) -> Image:
        return self._formula("abs(a)")

    def __eq__(self, other: float | ImageLike) -> Image:  # type: ignore[override]
        return NotImplemented if other is None else self._apply("equal", other)

    def __ne__(self, other: float | ImageLike) -> Image:  # type: ignore[override]
        return NotImplemented if other is None else self._apply("not_equal", other)

    def __lt__(self, other: float | ImageLike) -> Image:
        return self._apply("less", other)

    def __le__(self, other: float | ImageLike) -> Image:
        return self._apply("less_equal", other)

    def __gt__(self, other: float | ImageLike) -> Image:
        return self._apply("greater", other)

    def __ge__(self, other: float | ImageLike) -> Image:
        return self._apply("greater_equal", other)

    # These are logical, not bitwise: in a mask, every voxel that is not 0 is foreground.

    def __and__(self, other: ImageLike) -> Image:
        return self._formula("a != 0 && {b} != 0", other) > 0

    def __or__(self, other: ImageLike) -> Image:
        return self._formula("a != 0 || {b} != 0", other) > 0

    def __xor__(self, other: ImageLike) -> Image:
        return self._formula("(a != 0) != ({b} != 0)", other) > 0

    def __invert__(self) -> Image:
        return self._apply("equal", 0)

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__


ImageLike: TypeAlias = Image | ArrayLike | _SupportsDlpack | _ItkImage | _NibabelImage
"""An Image; an array of NumPy, CuPy or PyTorch; or an image of SimpleITK, itk or nibabel."""


def wrap(core: CoreImage, has_z_axis: bool = False, context: Context | None = None) -> Image:
    image = object.__new__(Image)
    image._set(core, has_z_axis or core.is_3d(), entered_or(context))
    return image


def format_of(image: Image) -> Format:
    return Format(image.geometry, image._core.type(), image.components, image._has_z_axis)


def core_context(image: Image) -> _core.Context:
    return context_for(image._context)._core


def _unpickle(array: Array, geometry: Geometry, vector: bool) -> Image:
    # With pickle's buffers out of band, the array may still be the caller's.
    array = _arrays.dense(array if array.flags.owndata or vector else array.copy())
    components = array.shape[-1] if vector else 1
    core = _core.share_array(array, array.dtype.name, geometry, components, None)
    return wrap(core, array.ndim - vector == 3)


@functools.lru_cache
def _plain_grid(shape: tuple[int, ...], vector: bool) -> Geometry:
    return Geometry(size_of_array(shape, vector))


def borrow(
    source: Any, beside: Image | None = None, vector: bool = False, must_share: bool = False
) -> Image:
    """The source as an image that is ready to be read, with no copy if it can be. Whoever calls
    must finish with it before returning, if it has a `_loan`.

    An array of the shape of the image `beside` gets that image's geometry.
    """
    if isinstance(source, Image):
        if source._loan and source._loan.device != "cpu":
            # Which stream last wrote it is not known.
            plain_context(source._loan.device)._core.synchronize()
        return source

    geometry, is_nibabel = None, False
    if type(source) is not np.ndarray and (parts := _foreign.parts_of(source)):
        is_nibabel = _foreign.is_nibabel(source)
        source, geometry, vector = parts
    device = _arrays.cuda_device_of(source)
    array = source if device else _arrays.as_numpy(source)
    shape = tuple(array.shape)
    if geometry is None and beside is not None:
        if beside._loan and beside._loan.is_nibabel:
            raise TypeError(
                "beside a nibabel image, an array's axes could be [x, y, z] or [z, y, x]; "
                "give it as a nibabel image too"
            )
        format = format_of(beside)
        vector = format.components > 1 and shape == beside.shape
        if len(shape) in (2 + vector, 3 + vector) and size_of_array(shape, vector) == beside.size:
            geometry = format.geometry
    geometry = geometry or _plain_grid(shape, vector)
    components = shape[-1] if vector else 1
    if math.prod(shape) == 0:
        raise ValueError(f"an image cannot be empty, and this has shape {shape}")

    cuda = plain_context(device)._core if device else None
    if cuda:
        voxels, pixel_type, is_same = _arrays.dense_on_cuda(array, vector, cuda.cuda_stream())
    else:
        voxels = host = _arrays.dense(array)
        pixel_type = _arrays.type_name(host.dtype)
        is_same = must_share and components == 1 and np.may_share_memory(host, array)
    if must_share and not is_same:
        raise ValueError("this array's type, order or strides need a copy, and copy is False")
    core = _core.share_array(voxels, pixel_type, geometry, components, cuda)
    image = wrap(core, len(shape) - vector == 3, context_of_array(device) if device else None)
    image._loan = Loan(device or "cpu", bool(device) or array.flags.writeable, is_nibabel)
    return image


def own(source: ImageLike, beside: Image | None = None) -> Image:
    """The source as an image that no array can change, for whatever keeps it."""
    image = borrow(source, beside)
    if not image._loan and image._kin is None:
        return image
    return wrap(image._core.evaluate_apart(core_context(image)), image._has_z_axis, image._context)


def own_pair(first: ImageLike, second: ImageLike | None) -> tuple[Image, Image | None]:
    """The same for an image, and a mask or labels that may go with it."""
    image = borrow(first)
    return own(image), None if second is None else own(second, beside=image)


def derived(core: CoreImage, inputs: Sequence[Image], has_z_axis: bool) -> Image:
    """An image made from `inputs`, which is lazy only if that is safe."""
    result = wrap(core, has_z_axis, inputs[0]._context)
    result._guard_against(inputs)
    return result


def evaluate(*images: Image) -> None:
    """As Image.evaluate, for several at once: what they share is uploaded and computed once."""
    lazy = [image for image in images if not image._loan]
    if lazy:
        cores = _core.evaluate([image._core for image in lazy], core_context(lazy[0]))
        for image, core in zip(lazy, cores, strict=True):
            image._core = core


# Last, since it is built on all the above.
from . import _steps  # noqa: E402
