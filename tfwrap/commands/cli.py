"""tfwrap's own commands. Only the one that runs is imported."""

import os
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path

import click

from tfwrap.commands.flags import with_two_dashes
from tfwrap.terraform.terragrunt import cache_around
from tfwrap.terraform.workdir import Workdir

NAMES = ("review", "allow", "fix", "rules", "doctor", "completion")


class _Commands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        if name not in NAMES:
            raise KeyError(name)
        command: click.Command = getattr(import_module(f"tfwrap.commands.{name}"), name)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(NAMES)

    def __len__(self) -> int:
        return len(NAMES)


cli = click.Group("tfwrap", context_settings={"help_option_names": ["-h", "-help", "--help"]})
cli.commands = _Commands()  # type: ignore[assignment]  # click changes this mapping only in add_command


def run_own_command(args: list[str], chdir: str | None) -> int:
    try:
        if chdir and not Path(chdir).is_dir():
            raise click.UsageError(f"-chdir names {chdir}, which is not a folder")
        words, plain = with_two_dashes(cli.commands[args[0]], args[1:], sorted_apart=bool(cache_around(Path.cwd())))
        if plain:
            os.environ["NO_COLOR"] = "1"
        workdir = Workdir(Path(chdir or "."))
        return int(cli.main([args[0], *words], "tfwrap", standalone_mode=False, obj=workdir) or 0)
    except click.ClickException as error:
        error.show()
    except click.Abort:
        click.echo(err=True)
    return 1  # never click's 2, which to a script means "changes are pending"
