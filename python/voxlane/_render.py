"""Pictures of a volume, by ray casting on any device."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

from . import _core
from ._image import Image, ImageLike, borrow, core_context, own_pair, wrap
from ._types import Point, region_of

Colour = tuple[float, float, float]
Side = Literal["anterior", "posterior", "left", "right", "superior", "inferior"]


@dataclasses.dataclass(frozen=True)
class TransferFunction:
    """What each value looks like. Both curves are straight between points, and level beyond them.

    Attributes:
        opacity: (value, the share of light that `thickness` mm of it stops)
        colours: (value, (red, green, blue)), each from 0 to 1
    """

    opacity: Sequence[tuple[float, float]]
    colours: Sequence[tuple[float, Colour]]
    thickness: float = 1


@dataclasses.dataclass(frozen=True)
class Camera:
    """Where a picture is taken from.

    Attributes:
        azimuth: degrees; 0 is in front of the patient, and 90 at their left
        elevation: degrees; 90 is above the head
        zoom: at 1, the sphere around the volume just fits the picture's shorter side
        focus: in LPS millimetres; by default the volume's centre
        view_angle: degrees that the sphere spans; 0 for parallel rays
    """

    azimuth: float = 0
    elevation: float = 0
    zoom: float = 1
    focus: Point | None = None
    view_angle: float = 30


class RenderOptions(TypedDict, total=False):
    width: int
    height: int
    mode: Literal["composite", "mip", "iso"]
    camera: Camera | Side
    transfer: TransferFunction | str
    window: tuple[float | None, float | None]
    level: float
    shading: bool
    clip: Sequence[Sequence[int]]
    label_opacity: float
    background: Colour
    step: float


def transfer_function_of(record: dict[str, Any]) -> TransferFunction:
    opacity = [(point["value"], point["opacity"]) for point in record["opacity"]]
    colours = [(point["value"], point["colour"]) for point in record["colours"]]
    return TransferFunction(opacity, colours, record["thickness"])


def transfer_presets() -> list[str]:
    """The names that `transfer_preset` takes."""
    return _core.transfer_presets()


def transfer_preset(name: str, image: ImageLike) -> TransferFunction:
    """Those for CT are in Hounsfield units; "auto" and "mr" follow the image's histogram."""
    source = borrow(image)
    return transfer_function_of(_core.transfer_preset(name, source._core, core_context(source)))


def camera_from(side: Side) -> Camera:
    """The camera that looks from one side of the patient."""
    return Camera(**_core.camera_from(side))


class Renderer:
    """A volume made ready for many pictures. The surfaces of `labels` are laid over each."""

    def __init__(self, image: ImageLike, labels: ImageLike | None = None) -> None:
        self._image, labels = own_pair(image, labels)
        self._presets: dict[str, TransferFunction] = {}
        overlay = None if labels is None else labels._core
        self._core = _core.Renderer(self._image._core, overlay, core_context(self._image))

    def render(self, **options: Unpack[RenderOptions]) -> Image:
        """A picture, whose array is [y, x, RGB] in uint8 with the top row first.

        Args:
            width, height: in pixels; by default 768
            mode: "composite" gives off and absorbs light, "mip" takes each ray's largest value,
                and "iso" shows a surface
            camera: a Camera, or a side such as "left"
            transfer: for "composite", a TransferFunction or a preset's name; by default "auto"
            window: for "mip", the values shown black and white
            level: for "iso", the lowest value inside
            shading: by default True
            clip: ((x, y, z), (width, height, depth)) of the voxels that are shown
            label_opacity: by default 0.5
            background: (red, green, blue), each from 0 to 1
            step: voxels between samples, from 0.1 to 1; by default 0.5
        """
        if unknown := options.keys() - RenderOptions.__optional_keys__:
            raise TypeError(f"render() got an unexpected keyword argument {min(unknown)!r}")
        if isinstance(side := options.get("camera"), str):
            options["camera"] = camera_from(side)
        if isinstance(preset := options.get("transfer"), str):
            if preset not in self._presets:
                self._presets[preset] = transfer_preset(preset, self._image)
            options["transfer"] = self._presets[preset]
        if options.get("clip") is not None:
            options["clip"] = region_of(options["clip"])
        return wrap(self._core.render(dict(options)), context=self._image._context)


def render(
    image: ImageLike, labels: ImageLike | None = None, **options: Unpack[RenderOptions]
) -> Image:
    """One picture; `Renderer.render` has the options."""
    return Renderer(image, labels).render(**options)
