"""Times voxlane beside a plain copy and its peers. Run it as `python -m bench`."""
