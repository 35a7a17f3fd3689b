"""The flags of tfwrap's own commands as Terraform's users type them, and as Terragrunt passes them on."""

from itertools import islice

import click

NO_COLOR = ("-no-color", "--no-color")


def with_two_dashes(command: click.Command, args: list[str], *, sorted_apart: bool) -> tuple[list[str], bool]:
    """The arguments with `-flag` spelled `--flag` and without `-no-color`, and whether that was there.

    `sorted_apart` says that Terragrunt may have moved all flags to the front, away from their values.
    """
    options = [option for option in command.params if isinstance(option, click.Option)]
    takes_value = {name: not option.is_flag for option in options for name in option.opts if name.startswith("--")}
    words, plain = list[str](), False
    rest = iter(_rejoined(args, takes_value) if sorted_apart else args)
    for word in rest:
        if word in NO_COLOR:
            plain = True
        elif word == "--":
            words += [word, *rest]
        else:
            words.append("-" + word if "-" + word.partition("=")[0] in takes_value else word)
            words += islice(rest, takes_value.get(words[-1], False))
    return words, plain


def _rejoined(args: list[str], takes_value: dict[str, bool]) -> list[str]:
    """Flags and values keep their order, but nothing shows where an operand stood among the values."""
    bereft = [word for word in args if takes_value.get("-" + word)]
    if not bereft:
        return args
    loose = [word for word in args if not word.startswith("-")]
    if len(loose) != len(bereft):
        raise click.UsageError(f"Terragrunt moves a flag away from its value, so join the two: -{bereft[0]}=VALUE")
    values = iter(loose)
    return [f"{word}={next(values)}" if word in bereft else word for word in args if word.startswith("-")]
