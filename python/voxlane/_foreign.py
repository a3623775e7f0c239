"""The images of SimpleITK, itk and nibabel. None of them is imported until it is needed."""

import sys
from typing import Any, NamedTuple

import numpy as np

from ._types import Array, Geometry, placed, size_of_array

RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
NIFTI_MILLIMETRES = {"meter": 1000.0, "micron": 0.001}
NIFTI_DISPLACEMENTS = 1006


class Parts(NamedTuple):
    array: Array
    geometry: Geometry
    vector: bool


def _is_instance(value: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def is_nibabel(value: object) -> bool:
    return _is_instance(value, "nibabel.spatialimages", "SpatialImage")


def parts_of(value: Any) -> Parts | None:
    """None for anything but such an image."""
    if _is_instance(value, "SimpleITK", "Image"):
        return _from_sitk(value)
    if is_nibabel(value):
        return _from_nibabel(value)
    return _from_itk(value) if hasattr(value, "GetBufferedRegion") else None


def _parts(array: Array, dimension: int, spacing: Any, origin: Any, direction: Any) -> Parts:
    if dimension not in (2, 3):
        raise ValueError(f"an image is 2D or 3D, and this one is {dimension}D")
    vector = array.ndim > dimension
    grid = Geometry(size_of_array(array.shape, vector))
    return Parts(array, placed(grid, spacing, origin, direction), vector)


class _Kept:
    """A view of SimpleITK's does not keep its image alive. NumPy keeps this, and this does."""

    def __init__(self, view: Array, image: Any) -> None:
        self.__array_interface__ = view.__array_interface__
        self.owners = (view, image)


def _from_sitk(image: Any) -> Parts:
    array = np.asarray(_Kept(sys.modules["SimpleITK"].GetArrayViewFromImage(image), image))
    place = (image.GetSpacing(), image.GetOrigin(), image.GetDirection())
    return _parts(array, image.GetDimension(), *place)


def _from_itk(image: Any) -> Parts:
    import itk

    array = np.asarray(_Kept(itk.array_view_from_image(image), image))
    # An ITK image's first voxel need not have index 0.
    origin = image.TransformIndexToPhysicalPoint(image.GetBufferedRegion().GetIndex())
    direction = itk.array_from_matrix(image.GetDirection())
    spacing = tuple(image.GetSpacing())
    return _parts(array, image.GetImageDimension(), spacing, tuple(origin), direction)


def _nibabel_voxels(image: Any) -> tuple[Array, int]:
    """As [z, y, x] and any components, with the number of axes in space."""
    data = np.asarray(image.dataobj)
    while data.ndim > 3 and data.shape[-1] == 1:
        data = data[..., 0]
    if data.ndim <= 3:
        names = data.dtype.names
        return np.stack([data[name].T for name in names], -1) if names else data.T, data.ndim
    if data.ndim != 5 or data.shape[3] != 1:
        raise ValueError(f"this image of shape {data.shape} is a series; take image.slicer[..., 0]")
    vectors = data[:, :, :, 0].transpose(2, 1, 0, 3)
    if image.header.get("intent_code") == NIFTI_DISPLACEMENTS:
        vectors = np.concatenate([-1.0 * vectors[..., :2], vectors[..., 2:]], -1)
    return vectors, 3


def _from_nibabel(image: Any) -> Parts:
    affine = RAS_TO_LPS @ (image.header.get_best_affine() if image.affine is None else image.affine)
    if hasattr(image.header, "get_xyzt_units"):
        affine *= NIFTI_MILLIMETRES.get(image.header.get_xyzt_units()[0], 1.0)
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    direction = affine[:3, :3] / spacing
    if not np.allclose(direction.T @ direction, np.eye(3), atol=1e-3):
        raise ValueError("this image's affine is sheared; nibabel.processing can resample it")
    return _parts(*_nibabel_voxels(image), spacing, affine[:3, 3], direction)


def _for_itk(parts: Parts) -> tuple[Array, tuple[float, ...], tuple[float, ...], Array]:
    """A 2D image that leaves the plane S = 0 becomes a 3D one of one slice, and keeps its place."""
    array, geometry, vector = parts
    direction = np.reshape(geometry.direction, (3, 3))
    if array.ndim - vector == 2:
        if geometry.origin[2] == 0 and not direction[2, :2].any():
            return array, geometry.spacing[:2], geometry.origin[:2], direction[:2, :2].copy()
        array = array[np.newaxis]
    return array, geometry.spacing, geometry.origin, direction


def to_sitk(parts: Parts) -> Any:
    import SimpleITK

    array, spacing, origin, direction = _for_itk(parts)
    image = SimpleITK.GetImageFromArray(array, isVector=parts.vector)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    image.SetDirection(direction.ravel().tolist())
    return image


def to_itk(parts: Parts) -> Any:
    import itk

    array, spacing, origin, direction = _for_itk(parts)
    image = itk.image_from_array(array, is_vector=parts.vector)
    image.SetSpacing(spacing)
    image.SetOrigin(origin)
    image.SetDirection(itk.matrix_from_array(direction))
    return image


def to_nibabel(parts: Parts) -> Any:
    from nibabel.nifti1 import Nifti1Image

    array, geometry, vector = parts
    affine = np.eye(4)
    affine[:3, :3] = np.reshape(geometry.direction, (3, 3)) * geometry.spacing
    affine[:3, 3] = geometry.origin
    data = array.T
    if vector:
        data = array.reshape(*geometry.size[::-1], 1, -1).transpose(2, 1, 0, 3, 4)
    image: Any = Nifti1Image(data, RAS_TO_LPS @ affine)
    image.set_sform(image.affine, "scanner")
    image.set_qform(image.affine, "scanner")
    image.header.set_xyzt_units("mm")
    if vector:
        image.header.set_intent("vector")
    return image
