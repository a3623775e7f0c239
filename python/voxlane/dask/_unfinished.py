"""Where a store grows: a folder for each job, inside NAME.unfinished.

A task may outlive the job that was stopped, so no two jobs may ever share a path.
"""

import secrets
import shutil
from pathlib import Path

import zarr


def open_job(target: Path, job: str, resume: bool) -> Path:
    """The job's folder, which is a Zarr group."""
    home = target.with_name(f"{target.name}.unfinished")
    earlier = [marker.parent for marker in home.glob("job-*/zarr.json")]
    if resume and earlier:
        if same := [folder for folder in earlier if folder.name.startswith(f"job-{job}-")]:
            return same[0]
        raise another_jobs(earlier[0])
    for folder in earlier:
        (folder / "zarr.json").unlink()
        shutil.rmtree(folder, ignore_errors=True)
    folder = home / f"job-{job}-{secrets.token_hex(4)}"
    zarr.create_group(folder)
    return folder


def another_jobs(folder: Path) -> FileExistsError:
    return FileExistsError(
        f"{folder.parent} is another job's, or its source has changed; resume=False starts afresh"
    )


def publish(folder: Path, target: Path) -> None:
    for left_by_a_killed_worker in folder.rglob("*.partial"):
        left_by_a_killed_worker.unlink()
    if target.exists():
        target.rename(folder.with_name(f"replaced-{secrets.token_hex(4)}"))
    folder.rename(target)
    shutil.rmtree(folder.parent, ignore_errors=True)
