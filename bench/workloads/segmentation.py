"""Objects of a mask, their measures, and distances."""

from typing import Any

import numpy as np

from bench.inputs import clouds, labels, mask, noise
from bench.workload import Recipe, Workload


def largest(nd: Any, a: Any) -> Any:
    numbered = nd.label(a)[0]
    return numbered == 1 + np.bincount(numbered.ravel())[1:].argmax()


def region_of_seed(nd: Any, a: Any) -> Any:
    numbered = nd.label(a <= 0.515625)[0]
    return numbered == numbered[128, 128, 128]


def region_in_fast(fast: Any, a: Any) -> Any:
    growing = fast.SeededRegionGrowing.create(0, 0.515625, [(128, 128, 128)], connectivity=6)
    return growing.connect(a).runAndGetOutputData()


def means(nd: Any, numbered: Any, intensity: Any) -> Any:
    return nd.mean(intensity, numbered, nd.array(np.arange(1, int(numbered.max()) + 1)))


def means_in_itk(itk: Any, numbered: Any, intensity: Any) -> Any:
    statistics = itk.LabelStatisticsImageFilter()
    statistics.UseHistogramsOff()
    statistics.Execute(intensity, numbered)
    found = [statistics.GetMean(label) for label in sorted(statistics.GetLabels()) if label]
    return itk.GetImageFromArray(np.array([found]))


def signed_distance(itk: Any, a: Any) -> Any:
    return itk.SignedMaurerDistanceMap(a, squaredDistance=False, useImageSpacing=True)


WORKLOADS = [
    Workload(
        "components",
        "components",
        {
            "ndimage": Recipe(lambda nd, a: nd.label(a)[0], 0),
            "cucim": Recipe(lambda cucim, a: cucim.measure.label(a, connectivity=1), 0),
            "itk": Recipe(lambda itk, a: itk.ConnectedComponent(a), 0),
        },
        mask,
    ),
    Workload(
        "relabel by size",
        "relabel",
        {"itk": Recipe(lambda itk, a: itk.RelabelComponent(a), 0)},
        labels,
    ),
    Workload(
        "keep the largest object",
        "keep_largest",
        {
            "ndimage": Recipe(largest, 0),
            "itk": Recipe(lambda itk, a: itk.RelabelComponent(itk.ConnectedComponent(a)) == 1, 0),
        },
        mask,
    ),
    Workload(
        "hysteresis",
        "hysteresis weak=0.51 strong=0.52",
        {
            # Its levels are not inclusive.
            "cucim": Recipe(
                lambda cucim, a: cucim.filters.apply_hysteresis_threshold(a, 0.51, 0.52), 0, 1e-4
            ),
            "itk": Recipe(
                lambda itk, a: itk.DoubleThreshold(a, 0.51, 0.52, 1, 1), 0, 1e-4, cpu_only=True
            ),
        },
        clouds,
    ),
    Workload(
        "region growing",
        "region_grow seeds=128,128,128 upper=0.515625",
        {
            "ndimage": Recipe(region_of_seed, 0),
            "fast": Recipe(region_in_fast, 0),
            "itk": Recipe(
                lambda itk, a: itk.ConnectedThreshold(a, [(128, 128, 128)], 0, 0.515625),
                0,
                cpu_only=True,
            ),
        },
        clouds,
    ),
    Workload(
        "measures of each label",
        "measure",
        {"ndimage": Recipe(means), "itk": Recipe(means_in_itk)},
        labels,
        {"intensity": noise},
    ),
    Workload(
        "distance",
        "distance",
        {
            "ndimage": Recipe(lambda nd, a: nd.distance_transform_edt(a == 0)),
            "cucim": Recipe(lambda cucim, a: cucim.distance_transform_edt(a == 0)),
            "itk": Recipe(lambda itk, a: itk.Maximum(signed_distance(itk, a), 0)),
        },
        mask,
    ),
    Workload("signed distance", "signed_distance", {"itk": Recipe(signed_distance)}, mask),
]
