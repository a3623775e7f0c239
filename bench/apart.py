"""The process of `measure.time_apart`, which replaces the work in a file with its outcome."""

import pickle
import sys
from pathlib import Path

from bench.measure import time_peer


def main() -> None:
    path = Path(sys.argv[1])
    with path.open("rb") as file:
        load, recipe, inputs = pickle.load(file)
    timed = time_peer(load(), recipe, inputs)
    with path.open("wb") as file:
        pickle.dump(timed, file, pickle.HIGHEST_PROTOCOL)


if __name__ == "__main__":
    main()
