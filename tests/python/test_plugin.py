"""The plugin, in programs that ITK's authors wrote."""

import pytest

from bench.itk_examples import EXAMPLES, compare


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.program)
def test_an_example_writes_what_it_writes_without_the_plugin(example, quick_device, root):
    if not (root / "build/itk-examples" / example.program).exists():
        pytest.skip("`make test-itk-examples` builds ITK's examples")
    outcome = compare(example, root / "build", quick_device)
    assert outcome.ran_in_voxlane >= set(example.filters)
    assert outcome.largest_value > 0
    # Most of them truncate their result to bytes.
    is_exact = example.filters[0].startswith(("Median", "Mean", "Binary", "Grayscale", "Connected"))
    allowed = 1e-4 * outcome.largest_value if example.dtype == "float32" else 0 if is_exact else 1
    assert outcome.largest_difference <= allowed
