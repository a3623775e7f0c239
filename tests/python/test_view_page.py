"""The viewer's page, driven in Chromium with the pointer and the keyboard."""

import base64
import contextlib
import io
import json
import re
import shlex
import shutil

import numpy as np
import pytest
import SimpleITK as sitk
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from scipy import ndimage
from view_client import BALL, BALL_VALUE, CENTRE, bright_centre, phantom, saved, turned, viewing

IMAGE = phantom()
VOXELS = sitk.GetArrayFromImage(IMAGE)
AWKWARD_NAME = "<img src=x onerror=alert(1)> it's.nrrd"
PATIENCE_MS = 60_000

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the package chromium is not installed")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        yield launched.new_context(
            viewport={"width": 1000, "height": 700},
            permissions=["clipboard-read", "clipboard-write"],
        )


class Screen:
    def __init__(self, page):
        self.page = page
        self.posts = []
        page.on("request", self.record)

    def record(self, request):
        self.posts.append((request.url, request.post_data_json))

    def asked(self, route):
        return [fields for url, fields in self.posts if url.endswith("/" + route)]

    def settle(self):
        self.page.wait_for_selector("body[aria-busy=false]", timeout=PATIENCE_MS)

    def text(self, selector):
        self.settle()
        return self.page.locator(selector).inner_text()

    def numbers(self, selector):
        return [float(part) for part in re.split("[,→]", self.text(selector))]

    def pixels(self, pane):
        self.settle()
        return self.pixels_now(f"#{pane} canvas")

    def pixels_now(self, selector):
        png = self.page.locator(selector).evaluate("canvas => canvas.toDataURL()")
        data = base64.b64decode(png.partition(",")[2])
        return np.array(Image.open(io.BytesIO(data)).convert("RGB")).astype(int)

    def grey(self, pane):
        """With neither the coloured lines nor the ruler."""
        pixels = self.pixels(pane).min(axis=2)
        pixels[-32:, :110] = 0
        return pixels

    def place(self, selector, x=0.0, y=0.0):
        """`x` and `y` are shares of the element's size, from its middle."""
        self.page.locator(selector).scroll_into_view_if_needed()
        box = self.page.locator(selector).bounding_box()
        return box["x"] + (0.5 + x) * box["width"], box["y"] + (0.5 + y) * box["height"]

    def drag(self, start, dx, dy, button="left"):
        self.page.mouse.move(*start)
        self.page.mouse.down(button=button)
        self.page.mouse.move(start[0] + dx, start[1] + dy, steps=2)
        self.page.mouse.up(button=button)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def enter(self, label, number):
        box = self.page.get_by_role("spinbutton", name=label, exact=True)
        box.fill(str(number))
        box.press("Enter")

    def sides(self, pane):
        """Left, right, top and bottom."""
        self.settle()
        return " ".join(self.page.locator(f"#{pane} .side").all_inner_texts())


@contextlib.contextmanager
def opened(browser, viewer):
    """It fails if the page throws, breaks its policy, or asks anyone else for anything."""
    with browser.new_page() as page:
        complaints = []
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: "status of 40" in said.text or complaints.append(said.text))
        screen = Screen(page)
        page.goto(viewer.address)
        yield screen
        assert complaints == []
        assert page.locator("#failure").is_hidden(), page.locator("#failure").inner_text()
        assert all(url.startswith((viewer.address, "blob:")) for url, _ in screen.posts)


@pytest.fixture(scope="module")
def viewer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    saved(IMAGE, folder / AWKWARD_NAME)
    ramp = {"opacity": [[300, 0], [600, 0.8]], "colours": [[500, 1, 1, 1]]}
    (folder / "ramp.json").write_text(json.dumps(ramp))
    with viewing(AWKWARD_NAME, "--transfer", "ramp.json", cwd=folder) as running:
        yield running


@pytest.fixture
def screen(browser, viewer):
    with opened(browser, viewer) as ready:
        ready.settle()
        yield ready


def go_to_ball(screen):
    screen.page.locator("#axial canvas").focus()
    for _ in range(100):
        if screen.grey("axial").max() > 200:
            break
        screen.page.keyboard.press("ArrowUp")
    screen.page.mouse.click(*screen.place("#axial", *bright_centre(screen.grey("axial"), 200)))
    screen.page.mouse.click(*screen.place("#coronal", *bright_centre(screen.grey("coronal"), 200)))


@pytest.mark.parametrize(
    ("direction", "axial_sides"),
    [
        (np.eye(3), "R L A P"),
        (np.diag([-1, 1, -1]), "R L A P"),
        (turned(25) @ [[0, 0, 1], [1, 0, 0], [0, -1, 0]], "RA LP AL PR"),
    ],
    ids=["plain", "flipped", "oblique"],
)
def test_however_it_is_stored_the_patient_is_not_mirrored(
    browser, tmp_path, direction, axial_sides
):
    image = phantom(direction)
    with viewing(saved(image, tmp_path / "a.nrrd")) as viewer, opened(browser, viewer) as screen:
        go_to_ball(screen)
        assert np.linalg.norm(screen.numbers("#position") - CENTRE - BALL) < 2
        assert screen.numbers("#value") == [BALL_VALUE]
        assert screen.sides("axial") == axial_sides
        assert re.fullmatch(r"R\w? L\w? S I", screen.sides("coronal"))
        assert re.fullmatch(r"A\w? P\w? S I", screen.sides("sagittal"))
        for pane, signs in {"axial": [1, -1], "coronal": [1, -1], "sagittal": [-1, -1]}.items():
            assert np.sign(bright_centre(screen.grey(pane), 200)).tolist() == signs, pane


def test_the_pointer_reads_and_moves_through_the_slices(screen):
    page = screen.page
    screen.enter("Level", 50)
    screen.enter("Width", 100)
    page.get_by_label("Smooth").uncheck()
    page.get_by_label("Crosshair").uncheck()

    def check_under_pointer(pane, x, y):
        box = page.locator(f"#{pane} canvas").bounding_box()
        page.mouse.move(box["x"] + x + 0.5, box["y"] + y + 0.5)
        index = tuple(map(int, screen.numbers("#index")))
        assert screen.numbers("#value") == [IMAGE[index]]
        offset = np.subtract(
            screen.numbers("#position"), IMAGE.TransformIndexToPhysicalPoint(index)
        )
        assert np.all(np.abs(offset) <= np.array(IMAGE.GetSpacing()) / 2 + 0.05)
        assert screen.grey(pane)[y, x] == pytest.approx(2.55 * IMAGE[index], abs=1)
        return index

    for pane in ["coronal", "sagittal", "axial"]:
        x, y, z = check_under_pointer(pane, 101, 203)
    page.mouse.wheel(0, -100)
    expect(page.locator("#axial h2")).to_contain_text(f"z = {z + 1}")
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    assert check_under_pointer("axial", 101, 203) == (x, y, z + 1)
    page.keyboard.down("Shift")
    screen.drag(screen.place("#axial"), 40, -30)
    page.keyboard.up("Shift")
    assert check_under_pointer("axial", 141, 173) == (x, y, z + 1)
    page.mouse.down()
    page.mouse.up()
    assert (screen.text("#sagittal output"), screen.text("#coronal output")) == (
        f"x = {x}",
        f"y = {y}",
    )
    page.keyboard.press("ArrowUp")
    assert screen.numbers("#index") == [x, y, z + 2]

    before = screen.grey("sagittal").mean()
    screen.drag(screen.place("#axial"), 0, 60, button="right")
    assert float(page.get_by_role("spinbutton", name="Level").input_value()) > 60
    assert screen.grey("sagittal").mean() < 0.9 * before


def test_a_step_that_needs_a_setting_gets_its_slider(screen):
    screen.page.locator("#add-step").select_option("threshold")
    assert "lower" in screen.text("#step-error")
    screen.enter("lower", 500)
    assert screen.text("#command").endswith("threshold lower=500")


def test_the_3d_view_orbits_in_drafts_and_refines_at_rest(screen):
    page = screen.page
    screen.press("anterior")
    assert screen.sides("scene") == "R L S I"
    x, y = bright_centre(screen.grey("scene"), 60)
    assert x > 0.05 and y < -0.05

    page.mouse.move(*screen.place("#scene", 0.4))
    page.mouse.down()
    screen.posts.clear()
    page.mouse.move(*np.subtract(screen.place("#scene", 0.4), [225, 0]), steps=3)
    assert screen.sides("scene") == "A P S I"
    assert {fields["draft"] for fields in screen.asked("render")} == {True}
    page.mouse.up()
    pixels = screen.grey("scene")
    last = screen.asked("render")[-1]
    assert (last["draft"], last["size"]) == (False, list(pixels.shape[::-1]))
    assert bright_centre(pixels, 60)[0] < -0.05

    with page.expect_request("**/render"):
        page.mouse.wheel(0, -100)
    assert (screen.grey("scene") > 60).sum() > 1.1 * (pixels > 60).sum()

    screen.press("Surface")
    screen.enter("Surface at", 500)
    assert bright_centre(screen.grey("scene"), 60)[0] < -0.05
    screen.enter("Surface at", 2000)
    assert screen.grey("scene").max() == 0
    screen.press("Maximum")
    assert screen.grey("scene").max() > 240
    page.get_by_text("Clip").click()
    page.get_by_label("Right to left, end").fill("50")
    assert screen.grey("scene").max() < 60


def test_a_transfer_function_is_edited_and_saved(screen, tmp_path):
    page = screen.page
    assert screen.grey("scene").max() > 100
    page.locator(".transfer rect.handle").click()
    page.get_by_label("Colour").fill("#ff0000")
    red, green, _ = screen.pixels("scene").mean(axis=(0, 1))
    assert red > 3 * green

    screen.drag(screen.place(".transfer circle >> nth=1"), 0, 150)
    assert screen.pixels("scene").max() == 0
    page.mouse.dblclick(*screen.place(".transfer", 0.3, -0.45))
    assert screen.pixels("scene").max() > 100
    page.locator(".transfer circle").first.dblclick()
    with page.expect_download() as download:
        screen.press("Save")
    download.value.save_as(tmp_path / "saved.json")
    with viewing(saved(IMAGE, tmp_path / "a.nrrd"), "--transfer", tmp_path / "saved.json") as other:
        transfer = other.ask("describe")["transfer"]
    np.testing.assert_allclose(transfer["opacity"], [[600, 0], [816, 1]], atol=5)
    assert transfer["colours"] == [[500, 1, 0, 0]]

    page.get_by_label("Preset").select_option("ct-bone")
    screen.settle()
    assert screen.asked("render")[-1]["transfer"]["colours"] != transfer["colours"]


def test_steps_show_at_once_and_follow_their_sliders(screen):
    page = screen.page
    noise = screen.grey("axial")
    page.get_by_label("Steps").fill("median  # <b>quiet</b>\nadd value=0")
    index = tuple(map(int, screen.numbers("#index")))[::-1]
    assert screen.numbers("#value") == [VOXELS[index], ndimage.median_filter(VOXELS, 3)[index]]

    page.get_by_role("slider", name="radius").press("ArrowRight")
    assert screen.numbers("#value") == [VOXELS[index], ndimage.median_filter(VOXELS, 5)[index]]
    assert (
        page.get_by_label("Steps").input_value() == "median radius=2  # <b>quiet</b>\nadd value=0"
    )

    split = screen.grey("axial")
    screen.press("After")
    after = screen.grey("axial")
    screen.press("Before")
    middle = noise.shape[1] // 2
    assert np.array_equal(screen.grey("axial"), noise) and not np.array_equal(after, noise)
    assert np.array_equal(split[:, : middle - 1], noise[:, : middle - 1])
    assert np.array_equal(split[:, middle + 1 :], after[:, middle + 1 :])

    screen.press("Copy")
    screen.settle()
    words = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    assert words[:3] == ["voxlane", "run", AWKWARD_NAME]
    assert words[4:] == ["median", "radius=2", "add", "value=0"]

    page.get_by_label("Steps").fill("max_projection axis=y")
    assert screen.grey("coronal").max() > 200
    assert page.locator(".pane:visible").count() == 1
    page.get_by_label("Steps").fill("")
    assert np.array_equal(screen.grey("axial"), noise)


def test_users_text_stays_text(screen):
    page = screen.page
    assert screen.text("#name") == AWKWARD_NAME
    page.get_by_label("Steps").fill("<u>bold</u>")
    assert "<u>bold</u>" in screen.text("#step-error")
    page.get_by_label("Steps").fill("add with=other.nrrd")
    assert "names a file" in screen.text("#step-error")
    page.get_by_label("Steps").fill("")
    page.get_by_label("Add a step").select_option("gaussian")
    assert screen.text("#command").endswith(" gaussian")
    assert page.locator("#step-error").is_hidden()
    assert page.locator("u, img[src=x]").count() == 0


def test_a_photograph_has_one_pane_with_its_colours_and_labels(browser, tmp_path):
    pixels, labels = np.zeros((40, 60, 3), np.uint8), np.zeros((40, 60), np.uint8)
    pixels[:20, :30], labels[20:, 30:] = (255, 128, 0), 2
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    Image.fromarray(labels).save(tmp_path / "labels.png")
    with (
        viewing(tmp_path / "photo.png", "--labels", tmp_path / "labels.png") as viewer,
        opened(browser, viewer) as screen,
    ):
        shown = screen.pixels("axial")
        assert screen.page.locator(".pane:visible").count() == 1
        assert screen.page.locator(".side:visible").count() == 0
        assert shown[200, 150].tolist() == [255, 128, 0]
        assert shown[200, 450].max() == 0 and shown[400, 450].max() > 50
        screen.page.mouse.move(*screen.place("#axial", 0.2, 0.2))
        assert (screen.text("#value"), screen.text("#label")) == ("0, 0, 0", "2")


def test_the_speckle_stream_plays_and_traces_a_new_region(browser):
    with viewing("--speckle") as viewer, opened(browser, viewer) as screen:
        page = screen.page
        expect(page.locator("#frame")).not_to_be_empty()
        expect(page.locator("#frame")).not_to_have_text(page.locator("#frame").inner_text())
        screen.drag(screen.place("#map", -0.1, -0.1), 40, 30)
        expect(page.locator("#regions li").last).to_have_text(re.compile(r"region 1\s*\d"))
        screen.press("Remove vein")
        screen.press("Pause")
        screen.settle()
        rows = [row.split("\n") for row in page.locator("#regions li").all_inner_texts()]
        flows = {name: float(flow) for name, flow, _ in rows}
        assert "vein" not in flows and flows["artery"] > 2 * flows["tissue"] > 0
        assert screen.pixels_now("#map").mean() > 10
        assert screen.pixels_now("#traces").max() > 200
