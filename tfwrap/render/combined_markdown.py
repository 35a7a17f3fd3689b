"""One pull-request comment for many units: a table, then as much of each unit's report as the size limit allows."""

import re
from collections import Counter

from tfwrap.render.combined import STATES, combined_headline, has_details, outline, table, without_all_clear
from tfwrap.render.markdown import LIMIT
from tfwrap.render.markdown_text import code, fenced
from tfwrap.render.style import count
from tfwrap.report.units import Combined, State, UnitReport

COMBINED_FRAME = 1_500  # kept back for the headline, the count of what was cut, and a recipe's own lines
SMALLEST_SECTION = 1_200
_CUT_LINE = 100
_FENCE = re.compile(r"`{3,}")


def combined_markdown(combined: Combined, limit: int = LIMIT) -> str:
    """At most `limit` bytes. Whatever is left out is counted, and units with changes or failures are the last to go."""
    if len(combined.units) == 1 and 0 < len(combined.units[0].markdown.encode()) <= limit:
        return combined.units[0].markdown
    room = limit - COMBINED_FRAME
    rows, unlisted = _table(combined, room)
    room -= _size(rows)
    detailed = list(filter(has_details, combined.units))
    sections = _sections([unit for unit in detailed if unit.state <= State.FAILED], room)
    room -= sum(map(_size, sections))
    sections += _sections([unit for unit in detailed if unit.state > State.FAILED], room)

    cut = [f"the rows of {count(unlisted[state], 'unit')} {STATES[state]}" for state in STATES if unlisted[state]]
    cut += [f"the details of {count(len(detailed) - len(sections), 'unit')}"] * (len(sections) < len(detailed))
    notice = [f"**Cut to fit GitHub's size limit: {', '.join(cut)}.**"] if cut else []
    return "\n\n".join([f"## {combined_headline(combined)}", *notice, rows, *sections]) + "\n"


def _table(combined: Combined, room: int) -> tuple[str, Counter[State]]:
    """The table, and how many units of each state it leaves out. Quiet units leave room for the others' details."""
    headings, *rows = table(combined)
    lines = [_row(headings), _row(["---", "---", *["--:"] * (len(headings) - 2)])]
    # In a table, a bar ends the cell even inside a code span.
    drawn = [_row([code(name).replace("|", r"\|"), *cells]) for name, *cells in rows]
    kept, used, unlisted = [], 0, Counter[State]()
    for at, unit in sorted(enumerate(combined.units), key=lambda pair: pair[1].state is not State.FAILED):
        share = 0.8 if unit.state <= State.FAILED else 0.5
        if used + _size(drawn[at]) <= room * share:
            used += _size(drawn[at])
            kept.append(at)
        else:
            unlisted[unit.state] += 1
    return "\n".join([*lines, *(drawn[at] for at in sorted(kept))]), unlisted


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _sections(units: list[UnitReport], room: int) -> list[str]:
    """Those of the first units, as many as can be read. Short ones stay whole, and long ones share the rest evenly."""
    sections, needed = [], 0
    for unit in units:
        sections.append(section(unit))
        needed += min(_size(sections[-1]), SMALLEST_SECTION)
        if needed > room:
            sections.pop()
            break
    for done, at in enumerate(sorted(range(len(sections)), key=lambda at: _size(sections[at]))):
        sections[at] = shortened(sections[at], room // (len(sections) - done))
        room -= _size(sections[at])
    return sections


def section(unit: UnitReport) -> str:
    """The unit's own report under its name. Markdown that is a section already stays as it is."""
    title = f"### {code(unit.name)}\n\n"
    if unit.markdown.startswith(title):
        return unit.markdown
    body = re.sub(r"\n\nUnit: `.*", "", unit.markdown.removeprefix("### "), count=1)
    return title + (without_all_clear(body) or fenced(outline(unit), "text"))


def shortened(markdown: str, limit: int) -> str:
    """The first lines that fit, with any code block and fold closed, and a count of the rest."""
    if _size(markdown) <= limit:
        return markdown
    lines, kept = markdown.split("\n"), list[str]()
    closers: list[str] = []
    used = _CUT_LINE
    for line in lines:
        after = _closers_after(line, closers)
        used += len(line.encode()) + 1
        if used + sum(map(_size, after)) > limit:
            break
        kept.append(line)
        closers = after
    rest = f"**Cut to fit: {count(len(lines) - len(kept), 'more line')}.** Read the full plan before you approve."
    return "\n".join([*kept, *reversed(closers), "", rest])


def _closers_after(line: str, closers: list[str]) -> list[str]:
    if closers and closers[-1].startswith("`"):
        return closers[:-1] if line == closers[-1] else closers
    if fence := _FENCE.match(line):
        return [*closers, fence[0]]
    if line.startswith("<details"):
        return [*closers, "\n</details>"]
    return closers[:-1] if line == "</details>" else closers


def _size(part: str) -> int:
    """With the blank line after it. Bytes are counted, which no way of counting exceeds."""
    return len(part.encode()) + 2 if part else 0
