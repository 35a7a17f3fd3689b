"""The real aws provider against moto. It is so large that each start of it costs seconds."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from scripts.benchmark.measure import Result, bare_plan, compared, medians, wrapped_plan
from tests.support import toolchain
from tests.support.aws import applied_stack
from tests.support.lab import edit
from tests.support.noisy import HIDDEN, NOTE
from tests.support.project import Project

THUMBPRINTS = f'"{"a" * 40}"', f'"{"b" * 40}"'
SMALL = f"""
resource "aws_iam_openid_connect_provider" "small" {{
  url             = "https://small.example.invalid"
  client_id_list  = ["sts.amazonaws.com"]
  thumbprint_list = [{", ".join(THUMBPRINTS)}]
}}
"""
RULE = '[[allow]]\nresource = "aws_iam_openid_connect_provider"\nattribute = "thumbprint_list"\n'


def aws(folder: Path, *, slim: bool = True) -> Iterator[Result]:
    project = Project(folder / "stack", toolchain.NEWEST, folder)
    with applied_stack(project, slim=slim) as stack:
        stack.shuffle_thumbprints()
        attached = dict(project.env)
        # From here on each command starts the provider, as it does for a user.
        project.env.pop("TF_REATTACH_PROVIDERS", None)
        _install_provider(project)
        if slim:
            yield _small_plan(Project(folder / "small", toolchain.NEWEST, folder), project, attached)
        yield from _second_plan(project, "slim" if slim else "whole")


def whole_stack(folder: Path) -> Iterator[Result]:
    return aws(folder, slim=False)


def _small_plan(small: Project, stack: Project, attached: dict[str, str]) -> Result:
    shutil.copy(stack.path / "terraform.tf", small.path)
    small.write("backend_override.tf", 'terraform {\n  backend "local" {}\n}\n')
    small.write("main.tf", SMALL)
    small.env = stack.env
    _install_provider(small)
    small.bare("apply", "-auto-approve", env=attached).check_returncode()
    edit(small, ", ".join(THUMBPRINTS), ", ".join(reversed(THUMBPRINTS)))
    bare, wrapped = medians(5, bare_plan(small), wrapped_plan(small, prints=NOTE, calls="plan"))
    return compared("A small aws plan with a reorder and no unknowns / bare `plan`", wrapped, bare, 1.05)


def _second_plan(project: Project, size: str) -> Iterator[Result]:
    """The hidden reorder defers a data source, which makes a policy unknown. So both plans need `show -json` once."""
    one, two = project.write("one.toml", RULE), project.write("two.toml", RULE + "knock_on = true\n")
    bare, *times = medians(
        2,
        bare_plan(project),
        wrapped_plan(project, prints="1 to change", TFWRAP_CONFIG=str(one)),
        wrapped_plan(project, prints=HIDDEN, TFWRAP_CONFIG=str(two)),
    )
    for name, wrapped in zip(("knock-ons in view", "knock-ons hidden after a second plan"), times, strict=True):
        yield compared(f"The {size} aws stack, {name} / bare `plan`", wrapped, bare, None)


def _install_provider(project: Project) -> None:
    project.must("init", f"-plugin-dir={toolchain.plugin_dir(toolchain.AWS)}")
