"""Tries seeded programs on a tfwrap. Exits with 1 if it finds a fault, or if too little was hidden to tell."""

import argparse
import contextlib
import os
import queue
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.oracle.trial import try_program
from tests.oracle.twin import Tools, binary_for
from tests.support import toolchain
from tests.support.project import TFWRAP
from tests.support.provider.fixtures import serving

TALLIES = ["real changes", "hidden updates", "hidden knock-ons", "skipped updates", "fixes"]
# Among this many programs, a tfwrap that works has a share in every tally.
ENOUGH = 50


def options():
    parser = argparse.ArgumentParser(prog="python -m tests.oracle", description=__doc__)
    add = parser.add_argument
    add("-n", "--programs", type=int, default=20, help="how many programs to try (default: 20)")
    add("--seed", type=int, default=0, help="the first program's seed (default: 0)")
    add("-j", "--jobs", type=int, default=os.cpu_count(), help="how many to try at once (default: one for each core)")
    add("--tfwrap", type=executable, default=TFWRAP, help="the executable to judge (default: this checkout's)")
    add("--binary", type=binary, help="a path, or a name such as opentofu=1.11.5 (default: the toolchain's, by seed)")
    add("--reader", choices=["auto", "json"], default="auto", help="the value of TFWRAP_READER")
    add("--keep", type=Path, metavar="FOLDER", help="copy the twins and the log of each failing program to FOLDER/SEED")
    return parser.parse_args()


def executable(name):
    if not (path := shutil.which(name)):
        raise argparse.ArgumentTypeError(f"{name} is not an executable")
    return Path(path).absolute()


def binary(name):
    return toolchain.binary(name) if name in toolchain.ALL_VERSIONS + toolchain.BETWEEN else executable(name)


def trials(chosen):
    """Each seed with its binary and its trial, in order."""
    idle = queue.SimpleQueue()

    def attempt(seed):
        tools = Tools(idle.get(), chosen.binary or binary_for(seed), chosen.tfwrap, chosen.reader)
        try:
            with tempfile.TemporaryDirectory(prefix="oracle") as folder:
                trial = try_program(seed, Path(folder), tools)
                if trial.findings and chosen.keep:
                    shutil.copytree(folder, chosen.keep / str(seed), dirs_exist_ok=True)
        finally:
            idle.put(tools.server)
        return seed, tools.binary, trial

    with contextlib.ExitStack() as stack:
        for _ in range(chosen.jobs):
            idle.put(stack.enter_context(serving()))
        pool = stack.enter_context(ThreadPoolExecutor(chosen.jobs))
        yield from pool.map(attempt, range(chosen.seed, chosen.seed + chosen.programs))


def main():
    chosen, tally, seeds = options(), Counter(), defaultdict(list)
    for seed, used, trial in trials(chosen):
        tally += trial.tally
        if trial.findings:
            lines = [f"{finding.kind}: {finding.detail}" for finding in trial.findings]
            print(
                f"Seed {seed}, with {used}", *lines, *(f"edit: {edit}" for edit in trial.edits), sep="\n  ", flush=True
            )
        for kind in {finding.kind for finding in trial.findings}:
            seeds[kind].append(seed)

    seconds = sum(os.times()[:4]) / max(chosen.programs, 1)
    print(f"{chosen.programs} programs, {seconds:.1f} CPU seconds each")
    print(", ".join(f"{name}: {tally[name]}" for name in TALLIES))
    for kind, found in sorted(seeds.items()):
        print(f"{kind}: {len(found)} (seeds {', '.join(map(str, found))})")
    if absent := [name for name in (TALLIES if chosen.programs >= ENOUGH else ["hidden updates"]) if not tally[name]]:
        print(f"The run proves too little: there were no {' and no '.join(absent)}.")
    elif not seeds:
        print("Nothing found.")
    return int(bool(seeds or absent))


if __name__ == "__main__":
    sys.exit(main())
