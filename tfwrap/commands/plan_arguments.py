"""The `-- PLAN_ARGUMENTS` of an own command that plans."""

import click

from tfwrap.errors import TfwrapError
from tfwrap.terraform.arguments import KNOWN_FLAGS, Invocation, NotWrappableError, parse_invocation


class TakesPlanArguments(click.Command):
    """Passes what follows `--` as `plan_arguments`, where click would take its first word for the ADDRESS."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        for word in args[:cut]:
            if word[1:].partition("=")[0] in KNOWN_FLAGS["plan"]:
                flag = word.partition("=")[0]
                raise click.UsageError(f"{flag} is an argument of the plan, and goes after `--`", ctx)
        rest = super().parse_args(ctx, args[:cut])
        ctx.params["plan_arguments"] = args[cut + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- PLAN_ARGUMENTS]"]


def plan_invocation(command: str, plan_arguments: list[str], *, may_only_refresh: bool = False) -> Invocation:
    """The plan that `command` is to make, with `TF_CLI_ARGS*` merged in."""
    try:
        invocation = parse_invocation(["plan", *plan_arguments], 0)
    except NotWrappableError as error:
        raise TfwrapError(error.reason or f"{command} cannot plan with these arguments") from None
    if invocation.positionals:
        raise TfwrapError("only flags may follow `--`; an ADDRESS goes before it")
    for flag in ("destroy",) if may_only_refresh else ("destroy", "refresh-only"):
        if invocation.is_on(flag):
            raise TfwrapError(f"{command} needs a normal plan, and cannot take -{flag}")
    return invocation
