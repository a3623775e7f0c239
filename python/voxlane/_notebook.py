"""How an image shows itself in a notebook."""

import base64
import html
import math
import tempfile
from pathlib import Path

from ._files import write
from ._image import Image, evaluate, own
from ._measure import summarize
from ._steps import apply

LONGEST_SIDE = 512


def _middle_slices(image: Image) -> list[Image]:
    if image.components != 1 and (image.components, image.dtype.name) != (3, "uint8"):
        image = apply("component", image, {"index": 0})
    slices = []
    for axis in "zyx" if image._core.is_3d() else "z":
        plane = apply("slice", image, {"axis": axis})
        factors = [math.ceil(length / LONGEST_SIDE) for length in plane.size[:2]]
        slices.append(apply("shrink", plane, {"factor": factors, "anti_alias": False}))
    evaluate(*slices)
    return slices


def _as_tag(picture: Image) -> str:
    with tempfile.TemporaryDirectory() as folder:
        write(picture, Path(folder, "slice.png"))
        data = base64.b64encode(Path(folder, "slice.png").read_bytes()).decode()
    width = max(160, min(LONGEST_SIDE, picture.size[0]))
    style = (
        f"width:{width}px;max-height:{LONGEST_SIDE}px;object-fit:contain;image-rendering:pixelated"
    )
    return f'<img alt="a middle slice" style="{style}" src="data:image/png;base64,{data}">'


def slices_as_html(image: Image) -> str:
    slices = _middle_slices(own(image))
    ranges = [each for each in map(summarize, slices) if each.count > 0]
    lower = min((each.min for each in ranges), default=0)
    upper = max((each.max for each in ranges), default=0)
    caption = f"{repr(image)[1:-1]}; shown from {lower:g} to {upper:g}"
    if slices[0].components == 3:
        lower, upper = 0, 255
    window = {"lower": lower, "upper": upper} if lower < upper else {}
    tags = "".join(_as_tag(apply("picture", each, window)) for each in slices)
    row = f'<div style="display:flex;flex-wrap:wrap;align-items:center;gap:4px">{tags}</div>'
    return f"<div>{row}<small>{html.escape(caption)}</small></div>"
