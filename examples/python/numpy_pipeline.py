"""Counts and measures the bright cells of a stack: python numpy_pipeline.py"""

import numpy as np

import voxlane

# Twelve cells of radius 3 µm in a noisy stack. Arrays are [z, y, x], and its slices are 1 µm apart.
z, y, x = np.indices((24, 120, 160))
cells = np.hypot(np.hypot((x % 40 - 20) * 0.25, (y % 40 - 20) * 0.25), z - 12) < 3
stack = np.random.default_rng(0).poisson(20 + 30 * cells).astype(np.uint16)

# Tuples are (x, y, z), and lengths are millimetres.
image = voxlane.Image(stack, spacing=(0.00025, 0.00025, 0.001))
mask = voxlane.otsu(voxlane.gaussian(image, sigma=0.0004))
labels = voxlane.components(voxlane.remove_small(mask, min_size=50)).evaluate()

found = voxlane.measure_labels(labels, intensity=image)
print(f"{len(found)} cells of {np.mean([cell.volume for cell in found]) * 1e9:.0f} µm³")
print(f"the background reads {stack[np.asarray(labels) == 0].mean():.0f}")
