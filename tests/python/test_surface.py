"""What a release offered, every later one offers."""

import pytest
from surface import SURFACES, declarations, printed, recorded


@pytest.mark.parametrize("name", SURFACES)
def test_nothing_is_removed_and_all_is_on_record(name):
    present, promised = set(SURFACES[name]()), recorded(name)
    assert not sorted(promised - present), "programs rely on these"
    assert not sorted(present - promised), "`make surface` records these for good"


def test_a_header_is_listed_without_its_private_parts(tmp_path):
    (tmp_path / "made.hpp").write_text("""
        namespace voxlane {
        namespace detail { int hidden(); }
        enum class Kind { one, two };
        struct Options { double sigma = 1; Kind kind{}; int twice() const { return 2; } };
        class Filter { int before_; public: explicit Filter(int size) : after_(size) {}
                       private: int after_; };
        int run(const Options& options = {});
        }""")
    assert list(declarations(printed("c++", [tmp_path / "made.hpp"]))) == [
        "voxlane:: enum class Kind",
        "voxlane::Kind:: one, number 0",
        "voxlane::Kind:: two, number 1",
        "voxlane:: struct Options",
        "voxlane::Options:: double sigma = 1, number 0",
        "voxlane::Options:: Kind kind {}, number 1",
        "voxlane::Options:: int twice() const",
        "voxlane:: class Filter",
        "voxlane::Filter:: explicit Filter(int size)",
        "voxlane:: int run(const Options &options = {})",
    ]
