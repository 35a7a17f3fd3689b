"""A program set up as a user would have it: applied once, with the rules that `allow` writes, and then edited."""

import random
from dataclasses import dataclass
from pathlib import Path

from tests.oracle.generator import generate
from tests.oracle.noise import NOISES
from tests.oracle.program import Program
from tests.oracle.twin import Twin

SKIPPABLE = {"reorder", "empty", "computed", "spelling"}


@dataclass(frozen=True)
class Scene:
    """Both twins have the same state, API and rules. `noisy` has the program as it is, and `edited` has the edits.

    Each has a plan that the bare binary saved, and that is not applied yet.
    """

    program: Program
    edits: list
    noisy: Twin
    noisy_plan: Path
    edited: Twin
    edited_plan: Path


def set_scene(seed, folder, tools):
    """The scene of this seed, in a new folder. Other tests can use it as a source of noisy plans with real edits."""
    dice = random.Random(seed)
    knock_on, skips = dice.random() < 0.8, dice.random() < 0.25
    program = generate(dice, [noise for noise in NOISES.values() if noise.kind in SKIPPABLE or not skips])
    # With many edits, some real change depends on each noisy update, and nothing can be skipped.
    edits = program.choose_edits(dice)[: 1 if skips else None]
    noisy = Twin(folder / "noisy", tools)
    noisy.write(program.files())
    noisy.api.create(program.parameters)
    noisy.bare("get")
    noisy.apply()

    noisy_plan = noisy.save_plan()
    common = [
        "--plan",
        noisy_plan if dice.random() < 0.5 else noisy.save_json(noisy_plan),
        "--yes",
        "--reason",
        "Noise",
    ]
    for address, noises in program.noisy.items():
        flags = _word_for(noises, dice) + ["--knock-on"] * knock_on + ["--skip-apply"] * (skips and dice.random() < 0.8)
        # Without its last star the address gets a rule for each instance. `allow` exits with 1 if it leaves one out.
        noisy.tfwrap("allow", address.removesuffix(dice.choice(["[*]", ""])), *common, *flags, codes=(0, 1))
    for address in program.noisy_outputs:
        noisy.tfwrap("allow", address, *common, codes=(0, 1))

    edited = noisy.copy("edited", program.files(edits))
    return Scene(program, edits, noisy, noisy_plan, edited, edited.save_plan())


def _word_for(noises, dice):
    """The flags by which a user vouches for these bugs."""
    kinds = {noise.kind for noise in noises}
    if len(kinds) == 1 and kinds != {"reorder"} and dice.random() < 0.5:
        return ["--kind", *kinds]
    return [f"--accept={noise.accept or noise.attribute}" for noise in noises]
