"""Reading a rules file for one unit, less the rules whose `folder` is another."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from tfwrap.errors import RulesError
from tfwrap.rules.discovery import RulesSource
from tfwrap.rules.globs import glob_matches
from tfwrap.rules.model import RuleFile
from tfwrap.rules.parse import parse_rules, read_rules_text


def read_source(source: RulesSource) -> RuleFile:
    try:
        text = read_rules_text(source.path) if source.content is None else source.content.decode()
    except UnicodeDecodeError:
        raise RulesError(f"{source.title}: the rules file is not UTF-8; save it in that encoding") from None
    return _parsed(text, source.title)


# The units of one review share the files above them.
_parsed = lru_cache(maxsize=16)(parse_rules)


def for_unit(file: RuleFile, path: Path, unit: Path | None) -> RuleFile:
    """The file at `path` with the rules that hold in the unit's folder. If that is not known, none has a `folder`."""
    base = Path(os.path.realpath(path.parent))
    kept = (rule for rule in file.allow if rule.folder is None or (unit and folder_matches(rule.folder, base, unit)))
    return replace(file, allow=tuple(kept))


def folder_matches(glob: str, base: Path, folder: Path) -> bool:
    """Whether the glob, read from `base`, names the folder. A step that is `**` stands for any number, or none."""
    steps = list(Path(os.path.normpath(os.path.expanduser(glob))).parts)
    if os.path.isabs(steps[0] if steps else ""):
        base = Path(steps.pop(0))
    while steps[:1] == [".."]:
        base, steps = base.parent, steps[1:]
    return folder.is_relative_to(base) and _steps_match(steps, folder.relative_to(base).parts)


def _steps_match(steps: Sequence[str], names: Sequence[str]) -> bool:
    @cache
    def matches(step: int, name: int) -> bool:
        if step == len(steps):
            return name == len(names)
        more = name < len(names)
        if steps[step] == "**":
            return matches(step + 1, name) or (more and matches(step, name + 1))
        return more and glob_matches(steps[step], names[name]) and matches(step + 1, name + 1)

    return matches(0, 0)
