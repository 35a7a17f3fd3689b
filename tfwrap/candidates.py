"""The addresses and output names that shell completion offers. They come from files alone: Terraform is not run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from tfwrap.errors import TfwrapError
from tfwrap.terraform.addresses import INSTANCE_KEY
from tfwrap.terraform.declarations import Module, read_declarations
from tfwrap.terraform.local_state import Instance, read_state_names
from tfwrap.terraform.workdir import Workdir

_MODULE_STEP = re.compile(rf"(\.?module\.[\w-]+)({INSTANCE_KEY})?")


def candidates(workdir: Workdir, words: Sequence[str]) -> list[str]:
    """What could stand for the last word, or for its value after `=`. The words start with the command.

    The names are printable and not quoted. The shell matches them with what is typed.
    """
    *finished, typed = words
    if typed.startswith("-") and "=" in typed:
        flag, _, typed = typed.partition("=")
        finished.append(flag)
    # Go reads --flag as -flag.
    finished = [word.removeprefix("-") if word.startswith("--") else word for word in finished]
    return sorted({name for name in _names(workdir, finished, typed) if name and name.isprintable()})


def _names(workdir: Workdir, finished: list[str], typed: str) -> Iterable[str]:
    parts = [part for word in finished for part in (word.split("=", 1) if word.startswith("-") else [word])]
    if parts[:1] == ["allow"] and not {"-plan", "-kind"}.intersection(parts):
        return _last_updates(workdir)
    state = read_state_names(workdir, dict(pairwise(parts)).get("-state"))

    def declared() -> list[Instance]:
        keys = _module_keys({typed, *(instance.module for instance in state.instances)})
        return list(_declared(read_declarations(workdir), "", keys))

    match finished:
        case [*_, "-target" | "-exclude"]:
            return _with_containers([*state.instances, *declared()])
        case [*_, "-replace"] | ["taint" | "untaint", *_]:
            return map(_address, _managed(state.instances or declared()))
        case ["allow" | "fix", *_]:
            return _with_containers(_managed([*state.instances, *declared()]))
        case ["state", "show", *_]:
            return map(_address, state.instances or declared())
        case ["state", "list" | "mv" | "rm", *_]:
            return _with_containers(state.instances or declared())
        case ["output", *_]:
            return [*state.outputs, *read_declarations(workdir).outputs]
    return []


def _last_updates(workdir: Workdir) -> list[str]:
    from tfwrap.proposals.memory import recall_plan

    try:
        last = recall_plan(workdir)
    except TfwrapError:
        return []
    return [*(str(p.address) for p in last.survey.proposals), *map(str, last.survey.other_updates)] if last else []


def _declared(module: Module, address: str, known: dict[str, set[str]]) -> Iterator[Instance]:
    """The resources in and under the module at `address`, without their own keys.

    An address that skips a module's key matches nothing. So a repeated module is entered only under the keys in
    `known`, and a module in which nothing is found stands for itself.
    """
    yield from (Instance(address, resource, "") for resource in module.resources)
    for name, inner in module.calls.items():
        call = f"{address}.module.{name}".removeprefix(".")
        keys = known.get(call, ()) if inner.repeated else [""]
        yield from [found for key in keys for found in _declared(inner, call + key, known)] or [Instance(call, "", "")]


def _module_keys(addresses: set[str]) -> dict[str, set[str]]:
    """Each module call that the addresses lead through, with the keys that they give it."""
    keys: dict[str, set[str]] = {}
    for address in addresses:
        at = 0
        while step := _MODULE_STEP.match(address, at):
            keys.setdefault(address[: step.end(1)], set()).update(filter(None, [step[2]]))
            at = step.end()
    return keys


def _managed(instances: list[Instance]) -> list[Instance]:
    return [instance for instance in instances if not instance.resource.startswith("data.")]


def _address(instance: Instance) -> str:
    return ".".join(filter(None, [instance.module, instance.resource])) + instance.key


def _with_containers(instances: list[Instance]) -> Iterator[str]:
    """Each address, and those of the resource and the modules around it."""
    for instance in instances:
        yield _address(instance)
        yield _address(instance._replace(key=""))
    for call, keys in _module_keys({instance.module for instance in instances}).items():
        yield from (call + key for key in ("", *keys))
