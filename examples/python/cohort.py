"""Masks every scan in a folder, and tabulates their volumes: python cohort.py SCANS RESULTS"""

import csv
import subprocess
import sys
from pathlib import Path

import voxlane

scans, results = sys.argv[1:]
steps = ["gaussian", "sigma=1", "otsu", "keep_largest", "fill_holes"]
# With "--scheduler", "tcp://head:8786" the cases would run on a Dask cluster.
subprocess.run([sys.executable, "-m", "voxlane.batch", "run", scans, results, *steps], check=False)

with Path(results, "batch.csv").open(encoding="utf-8") as table:
    for case in csv.DictReader(table):
        if case["status"] == "done":
            (body,) = voxlane.measure_labels(voxlane.read(case["output"]))
            print(f"{case['name']} holds {body.volume / 1000:.0f} ml")
        else:
            print(f"{case['name']} is left out: {case['message']}")
