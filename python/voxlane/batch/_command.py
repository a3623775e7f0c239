"""The arguments of `voxlane batch`, and the spreading of its cases."""

import argparse
import concurrent.futures
import contextlib
import dataclasses
import io
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from .._gpus import alike_devices
from ._cohort import Case, read_cohort
from ._job import Job, Outcome, run_job
from ._table import Table

FOOTER = """\
Every other argument goes to the command, with {COLUMN} replaced by each case's cell.
OUTDIR/batch.csv says what happened to each case. A second run does only what is missing.
  voxlane batch run scans/ masks/ median threshold lower=300
  voxlane batch vessels cohort.csv trees/ --mask {mask}
  voxlane batch register scans/ aligned/ --fixed atlas.nii.gz --scheduler tcp://head:8786
"""


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number over 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "voxlane batch",
        description="Run a command on every scan of a cohort. A case that fails stops no other.",
        epilog=FOOTER,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("command", choices=["run", "vessels", "register"])
    add(
        "cohort",
        metavar="COHORT",
        type=Path,
        help="a folder of scans, a list of paths, or a CSV table",
    )
    add("results", metavar="OUTDIR", type=Path, help="gets a file or a folder for each case")
    add("--fixed", metavar="FILE", type=Path, help="register: the scan that all are aligned to")
    add("--format", metavar="SUFFIX", help="run: of each result (default: .nii.gz)")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler whose workers see the same files")
    add(
        "--jobs",
        metavar="N",
        type=_positive,
        help="cases at once on this machine (default: two a device)",
    )
    add("--device", metavar="NAME", help="auto, cpu, cuda or opencl; cases share such devices out")
    add(
        "--threads",
        metavar="N",
        type=_positive,
        help="for each case (default: its share of the cores)",
    )
    return parser


def _job_for(case: Case, arguments: argparse.Namespace, passed_on: list[str]) -> Job:
    columns = case.columns | ({"fixed": str(arguments.fixed.absolute())} if arguments.fixed else {})
    keys = ["fixed", "scan"] if arguments.command == "register" else ["scan"]
    output = arguments.results / case.name
    if arguments.command == "run":
        output = output.with_name(f"{case.name}.{(arguments.format or 'nii.gz').lstrip('.')}")
    used = keys + [key.lower() for word in passed_on for key in re.findall(r"\{(\w+)\}", word)]
    if unknown := [key for key in used if key not in columns]:
        way_out = "; or give --fixed" if unknown[0] == "fixed" else ""
        raise ValueError(f"it has no column {unknown[0]!r}{way_out}")

    filled = [re.sub(r"\{(\w+)\}", lambda key: columns[key[1].lower()], word) for word in passed_on]
    faults = [f"its {key} is empty" for key in used if not columns[key]]
    faults += [
        f"its {key} {columns[key]} may have a decimal comma; write decimals with a point"
        for key in used
        if re.fullmatch(r"[-+]?\d+,\d+", columns[key])
    ]
    words = [arguments.command, *(columns[key] for key in keys), str(output), *filled]
    return Job(case.name, columns["scan"], output, words, "; ".join(faults))


def _check_no_input_is_replaced(jobs: list[Job]) -> None:
    inputs = {os.path.realpath(file) for job in jobs for file in job.named_files()}
    for job in jobs:
        if os.path.realpath(job.output) in inputs:
            raise ValueError(f"the result of {job.name} would replace the input {job.output}")


@contextlib.contextmanager
def _started(
    jobs: list[Job], arguments: argparse.Namespace
) -> Iterator[dict[concurrent.futures.Future[Outcome], Job]]:
    with contextlib.ExitStack() as stack:
        pool: concurrent.futures.Executor
        if arguments.scheduler:
            from distributed import Client

            pool = stack.enter_context(Client(arguments.scheduler)).get_executor(pure=False)
            # A worker runs as many cases at once as it has threads.
            threads = arguments.threads or 1
        else:
            # While one case computes, another reads or writes.
            count = min(
                arguments.jobs or 2 * len(alike_devices(arguments.device)), max(len(jobs), 1)
            )
            pool = stack.enter_context(concurrent.futures.ThreadPoolExecutor(count))
            threads = arguments.threads or max(len(os.sched_getaffinity(0)) // count, 1)
        futures = {
            pool.submit(run_job, job, Path.cwd(), arguments.device, threads): job for job in jobs
        }
        try:
            yield futures
        finally:
            for future in futures:
                future.cancel()


def _run_all(jobs: list[Job], table: Table, arguments: argparse.Namespace) -> None:
    waiting = [job for job in jobs if table.outcomes[job.name].status != "done"]
    if len(waiting) < len(jobs):
        print(f"{len(jobs) - len(waiting)} of {len(jobs)} cases were done before", flush=True)
    with _started(waiting, arguments) as futures:
        table.save()
        for count, future in enumerate(concurrent.futures.as_completed(futures), 1):
            name, error = futures[future].name, future.exception()
            outcome = Outcome("failed", str(error) or repr(error)) if error else future.result()
            if outcome.status == "failed" and os.path.lexists(futures[future].output):
                outcome = dataclasses.replace(
                    outcome, message=f"{outcome.message} (its output is not of this run)"
                )
            table.outcomes[name] = outcome
            table.save()
            print(
                f"[{count}/{len(waiting)}] {name}: {outcome.status} {outcome.message}".rstrip(),
                flush=True,
            )


def main(words: list[str]) -> int:
    """Gives 0 if every case is done, and 1 otherwise."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name need not be UTF-8
    parser = _parser()
    arguments, passed_on = parser.parse_known_args(words)
    if arguments.fixed and arguments.command != "register":
        parser.error("--fixed is for register")
    if arguments.format and arguments.command != "run":
        parser.error("--format is for run")
    if any(word.partition("=")[0] == "--stats" for word in passed_on):
        parser.error("--stats is for one command; batch.csv has each case's time and device")
    arguments.results = arguments.results.resolve()
    unheaded = (
        ["fixed", "scan"] if arguments.command == "register" and not arguments.fixed else ["scan"]
    )
    try:
        try:
            cases = read_cohort(arguments.cohort.resolve(), unheaded, arguments.results)
            jobs = [_job_for(case, arguments, passed_on) for case in cases]
            _check_no_input_is_replaced(jobs)
        except ValueError as error:
            raise OSError(f"cannot use {arguments.cohort}: {error}") from None
        arguments.results.mkdir(parents=True, exist_ok=True)
        table = Table(arguments.results / "batch.csv", jobs)
        _run_all(jobs, table, arguments)
    except ModuleNotFoundError as error:
        print(f"voxlane: {error}; --scheduler needs pip install 'voxlane[dask]'", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"voxlane: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("voxlane: stopped; the same command goes on from here", file=sys.stderr)
        return 130
    done = sum(outcome.status == "done" for outcome in table.outcomes.values())
    print(f"{done} of {len(jobs)} cases are done; see {table.path}")
    return 0 if done == len(jobs) else 1
