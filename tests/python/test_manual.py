"""The manual's C and C++ compile, and its commands run. test_python_examples.py has its Python."""

import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage
from surface import itk_flags

import voxlane as vx

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# What the snippets take for granted.
GIVEN = {
    "cpp": """
        #include <atomic>
        #include <iostream>
        #include <voxlane/voxlane.hpp>
        namespace vx = voxlane;
        using namespace std::chrono_literals;
        using Scan = itk::Image<short, 3>;
        using Mask = itk::Image<unsigned char, 3>;
        extern vx::Image scan, image, mri, fixed, moving, t1, t2, sample, blank, labels;
        extern vx::Transform transform;
        extern vx::Geometry geometry;
        extern vx::Context context;
        extern std::vector<vx::Region> regions;
        extern std::vector<double> flows;
        extern std::uint8_t* frame;
        extern float* flow;
        extern itk::ProcessObject *smoothing, *gradient;
        void report(auto...), show(double), send(std::span<const std::byte>);""",
    "c": """
        #include <stdio.h>
        extern unsigned short input[];
        extern short voxels[];
        extern float output[], result[];
        extern int context, pixels, length;""",
}


def snippets(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize(("language", "standard"), [("cpp", "c++20"), ("c", "c99")])
def test_the_snippets_compile(language, standard, tmp_path):
    """A page is one function, in which a snippet sees those before it."""
    includes, functions = [], []
    for number, page in enumerate(PAGES):
        parts = [each for each in snippets(page, language) if 'extern "C"' not in each]
        body = "".join(f"{{\n{part}" for part in parts) + "}" * len(parts)
        includes += re.findall("#include .*", body)
        functions.append(f"void page_{number}(void) {{ {re.sub('#include .*', '', body)} }}")
    assert includes
    source = tmp_path / f"manual.{language}"
    source.write_text("\n".join([*includes, GIVEN[language], *functions]), encoding="utf-8")
    flags = ["-I", ROOT / "include", *(itk_flags() if language == "cpp" else [])]
    command = ["clang-19", f"-std={standard}", "-fsyntax-only", *flags, source]
    compiled = subprocess.run(command, capture_output=True, text=True, check=False)
    assert compiled.returncode == 0, compiled.stderr


def commands(page):
    """Those that end by themselves, and need no shell and no cluster. Paths become relative, since
    the test writes the files that a command names."""
    lines = [line for each in snippets(page, "sh") for line in each.splitlines()]
    alone = [line for line in lines if re.match(r"voxlane (?!view|batch)[^$]*$", line)]
    return [[word.lstrip("/") for word in shlex.split(line, comments=True)[1:]] for line in alone]


# They need a scanner's files, or a particular size. That they are missing must be the only fault.
NOT_MADE = re.compile(r"^(study|ct-series|slices)/$|\.(raw|vp)$|^(strip\.png|cortex\.tif)$")


@pytest.fixture(scope="module")
def phantom():
    z, y, x = np.indices((84, 32, 32))
    tube = np.hypot(x - 16 - 4 * np.sin(z / 9), y - 15) < 3
    texture = ndimage.gaussian_filter(np.random.default_rng(0).random(z.shape), 2)
    return vx.Image((600 * tube + 400 * texture).astype(np.uint16))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda p: p.name)
def test_the_commands_run(voxlane, phantom, page, tmp_path):
    (tmp_path / "bone.steps").write_text("threshold lower=300")
    (tmp_path / "bone.json").write_text(snippets(ROOT / "docs/transfer-functions.md", "json")[0])
    for words in commands(page):
        for name in re.findall(r"[\w/-]+\.(?:nii\.gz|mha|tif)", " ".join(words)):
            if not NOT_MADE.search(name):
                path = (tmp_path / name).resolve()
                assert path.is_relative_to(tmp_path.resolve()), words
                path.parent.mkdir(parents=True, exist_ok=True)
                is_labels = re.search("organs|labels|lungs|brain.nii", name)
                vx.write(phantom > 190 if is_labels else phantom, path)
        result = voxlane(*words, cwd=tmp_path, env={"VOXLANE_DEVICE": "cpu"}, check=False)
        if any(map(NOT_MADE.search, words)):
            assert "no such file" in result.stderr.lower(), (words, result.stderr)
        else:
            assert result.returncode == 0, (words, result.stderr)
