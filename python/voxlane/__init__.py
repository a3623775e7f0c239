"""Medical and microscopy image processing on CUDA, OpenCL and SIMD CPUs.

    smooth = voxlane.gaussian(array, sigma=2.0)  # stays on the device
    mask = numpy.asarray(voxlane.median(smooth, radius=1) > 100)

Arrays are indexed [z, y, x], and every tuple is (x, y, z), as in SimpleITK. Lengths are in
millimetres, and positions in LPS.
"""

from voxlane_command import announce_cuda_wheels

from . import _core, _operations
from ._context import Context, DeviceInfo, Statistics, current_context, devices
from ._files import (
    Series,
    list_series,
    read,
    read_transfer_function,
    read_transform,
    write,
    write_registration,
    write_transform,
    write_vessels,
)
from ._image import Image, ImageLike, evaluate
from ._measure import Histogram, LabelMeasures, Summary, histogram, measure_labels, summarize
from ._operations import *  # noqa: F403
from ._registration import Registration, RegistrationStage, register_images
from ._render import (
    Camera,
    Renderer,
    TransferFunction,
    camera_from,
    render,
    transfer_preset,
    transfer_presets,
)
from ._speckle import SpeckleCamera, SpeckleCounts, SpeckleMap, SpecklePatch, SpeckleStream
from ._steps import pyramid, run, run_kernel
from ._transform import (
    Inverse,
    Transform,
    displacement_field,
    folds,
    invert,
    transform_points,
    transform_points_back,
)
from ._types import Geometry, Region
from ._vessels import Branch, Vessels, vessels

__version__ = _core.version
__all__ = [
    "Branch",
    "Camera",
    "Context",
    "DeviceInfo",
    "Geometry",
    "Histogram",
    "Image",
    "ImageLike",
    "Inverse",
    "LabelMeasures",
    "Region",
    "Registration",
    "RegistrationStage",
    "Renderer",
    "Series",
    "SpeckleCamera",
    "SpeckleCounts",
    "SpeckleMap",
    "SpecklePatch",
    "SpeckleStream",
    "Statistics",
    "Summary",
    "TransferFunction",
    "Transform",
    "Vessels",
    "camera_from",
    "current_context",
    "devices",
    "displacement_field",
    "evaluate",
    "folds",
    "histogram",
    "invert",
    "list_series",
    "measure_labels",
    "pyramid",
    "read",
    "read_transfer_function",
    "read_transform",
    "register_images",
    "render",
    "run",
    "run_kernel",
    "summarize",
    "transfer_preset",
    "transfer_presets",
    "transform_points",
    "transform_points_back",
    "vessels",
    "write",
    "write_registration",
    "write_transform",
    "write_vessels",
]
# `import *` must not hide the builtins of these names.
__all__ += [name for name in _operations.__all__ if name not in ("open", "slice")]

announce_cuda_wheels()
del announce_cuda_wheels
