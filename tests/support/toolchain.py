"""Pinned real binaries and providers, fetched from conda-forge into a cache on first use.

`python -m tests.support.toolchain` fetches all that the tests need.
"""

import asyncio
import fcntl
import os
import shutil
from pathlib import Path

import platformdirs
import rattler

CACHE = Path(os.environ.get("TFWRAP_TEST_CACHE") or platformdirs.user_cache_dir("tfwrap-tests"))

TERRAFORMS = ["terraform=1.3.9", "terraform=1.5.7", "terraform=1.10.3", "terraform=1.15.5"]
TOFUS = ["opentofu=1.9.1", "opentofu=1.11.5"]
ALL_VERSIONS = TERRAFORMS + TOFUS
MAIN_VERSIONS = ["terraform=1.5.7", "terraform=1.15.5", "opentofu=1.11.5"]
# Only the plan file's reader is tested on these.
BETWEEN = ["terraform=1.11.2", "terraform=1.13.5", "terraform=1.14.9"]
NEWEST = "terraform=1.15.5"
NEWEST_TOFU = "opentofu=1.11.5"
AWS = "terraform-provider-aws=6.46.0"
GOOGLE = "terraform-provider-google=5.33.0"
TERRAGRUNT = "terragrunt=1.0.6"
ACTIONLINT = "actionlint=1.7.12"
GH = "gh=2.102.0"


def prefix(spec, *, with_dependencies=False):
    """The folder that holds the package `name=version`."""
    name, version = spec.split("=")
    folder = CACHE / f"{name}-{version}"
    done = folder / ".complete"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{folder.name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # parallel test workers ask at once
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            asyncio.run(_install(name, version, folder, with_dependencies))
            done.touch()
    return folder


async def _install(name, version, folder, with_dependencies):
    records = await rattler.solve(
        ["conda-forge"], [f"{name} =={version}"], virtual_packages=rattler.VirtualPackage.detect()
    )
    wanted = [record for record in records if with_dependencies or record.name.normalized == name]
    await rattler.install(wanted, target_prefix=folder, cache_dir=CACHE / "packages", show_progress=False)


def binary(spec):
    name = spec.split("=")[0]
    return prefix(spec) / "bin" / {"opentofu": "tofu"}.get(name, name)


def plugin_dir(spec):
    return prefix(spec) / "plugins"


if __name__ == "__main__":
    for wanted in [*ALL_VERSIONS, *BETWEEN, AWS, GOOGLE, TERRAGRUNT, ACTIONLINT, GH]:
        print(wanted, prefix(wanted), flush=True)
