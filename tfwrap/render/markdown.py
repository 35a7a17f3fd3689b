"""A pull-request comment: real changes first, noise folded, then what was hidden and why."""

from collections import Counter
from collections.abc import Iterable

from tfwrap.errors import printable
from tfwrap.plantext.text import OUTPUTS_TITLE, PlanText
from tfwrap.render.blocks import Blocks, Drawing
from tfwrap.render.markdown_text import code, diff_lines, fenced, folded, link
from tfwrap.render.shifts import MOVED_TITLE, moved_blocks, shift_sentences
from tfwrap.render.style import Style, count
from tfwrap.render.summary import headline, hidden_groups, hidden_title, source_of
from tfwrap.report.model import Citation, Report

LIMIT = 65_536
# Kept back for the headings and the count of what was cut.
FRAME = 1_000
# When room is short, one block may take a fifth of it, and what is hidden and the diagnostics each keep an eighth.
BLOCK_SHARE, KEPT_SHARE = 5, 8
_PLAIN = Style(coloured=False)
# Destruction must not be what a long plan loses.
_URGENCY = {"delete": 0, "replace": 0, "forget": 1, "update": 2}


def markdown_report(report: Report, text: PlanText | None = None, *, limit: int = LIMIT) -> str:
    """At most `limit` bytes. Noise is cut first, and every cut is announced. `text` is the one judged with."""
    whole = _Page(report, Blocks(report, text, _PLAIN), limit, squeezed=False).draw()
    return whole or _Page(report, Blocks(report, text, _PLAIN, compact=True), limit, squeezed=True).draw()


class _Page:
    def __init__(self, report: Report, blocks: Blocks, limit: int, *, squeezed: bool) -> None:
        self._report = report
        self._blocks = blocks
        self._limit = limit
        self._squeezed = squeezed
        self._room = limit - FRAME - len(report.unit.encode())
        self._cut: Counter[str] = Counter()

    def draw(self) -> str:
        """Empty if the page is not `squeezed` and does not fit. Room goes to the parts in the order of their weight."""
        report, blocks = self._report, self._blocks
        shown = [drawing for drawing in blocks.resources if not drawing.item.hidden]
        real = sorted((d for d in shown if not d.item.may_be_noise), key=lambda d: _URGENCY.get(d.item.action, 3))
        doubtful = [drawing for drawing in shown if drawing.item.may_be_noise and not drawing.item.only_noise]
        noise = [drawing for drawing in shown if drawing.item.only_noise]
        drift = [drawing for drawing in blocks.drift if not drawing.item.hidden]
        outputs = [line for drawing in blocks.outputs if not drawing.item.hidden for line in blocks.lines(drawing)]

        kept = self._limit // KEPT_SHARE if self._squeezed else self._limit
        diagnostics = self._within(kept, self._diagnostics(), "diagnostic")
        hidden = self._within(kept, self._hidden(), "hidden change")
        changes = self._drawings(real, "real change")
        changes += self._diffs([[OUTPUTS_TITLE, *outputs]] if outputs else [], "output section")
        changes += self._drawings(doubtful, "noisy change")
        drifted, noisy = self._drawings(drift, "drifted resource"), self._drawings(noise, "reorder")
        shifts = self._within(kept, _shifts(report), "note")
        notes = self._within(kept, map(_footnote, blocks.citations, blocks.citations.values()), "note")
        if self._cut and not self._squeezed:
            return ""

        title, *remarks = headline(report, _PLAIN)
        parts = [f"### {title}", *remarks, *[f"Unit: {code(report.unit)}"] * bool(report.unit)]
        if self._squeezed:
            cut = ", ".join(count(number, noun) for noun, number in self._cut.items()) or "the lines of moves"
            parts.append(f"**Cut to fit GitHub's size limit: {cut}.** Read the full plan before you approve.")
        parts += [*shifts, *changes, *diagnostics]
        if drift and report.refresh_only:
            parts += drifted
        elif drift:
            parts.append(folded(f"{count(len(drift), 'resource')} changed outside of Terraform", "\n\n".join(drifted)))
        if noise:
            parts.append(folded(f"{count(len(noise), 'update')} with only reordering", "\n\n".join(noisy)))
        parts.append("\n".join(notes))
        if report.hidden:
            parts.append(folded(hidden_title(report), "\n".join(hidden)))
        return "\n\n".join(filter(None, parts)) + "\n"

    def _drawings(self, drawings: list[Drawing], noun: str) -> list[str]:
        return self._diffs(map(self._blocks.lines, drawings), noun)

    def _diffs(self, blocks: Iterable[list[str]], noun: str) -> list[str]:
        kept = []
        for lines in blocks:
            if noun in self._cut:  # The rest are only counted.
                self._cut[noun] += 1
            else:
                kept += self._within(self._room, [fenced(self._shortened(diff_lines(lines)))], noun)
        return kept

    def _shortened(self, lines: list[str]) -> list[str]:
        """A block that is too long first loses its unchanged lines, and then its middle."""
        most = self._limit // BLOCK_SHARE
        if not self._squeezed or _size(lines) <= most:
            return lines
        self._cut["long block"] += 1
        kept = [line for line in lines if not line.startswith("     ")]
        if _size(kept) > most:
            head, tail = _first(kept, most * 2 // 3), _first(kept[::-1], most // 3)[::-1]
            return [*head, f"  # ({count(len(lines) - len(head) - len(tail), 'more line')} cut)", *tail]
        return [*kept, f"  # ({count(len(lines) - len(kept), 'unchanged line')} cut)"]

    def _within(self, share: int, pieces: Iterable[str], noun: str) -> list[str]:
        """Claim room for the pieces, or count them as cut. Bytes are counted, which no way of counting exceeds."""
        kept = []
        for piece in pieces:
            if (size := len(piece.encode(errors="replace")) + 2) > min(share, self._room):
                self._cut[noun] += 1
                continue
            share, self._room = share - size, self._room - size
            kept.append(piece)
        return kept

    def _diagnostics(self) -> list[str]:
        errors_first = sorted(self._report.diagnostics, key=lambda diagnostic: diagnostic.severity)
        return [fenced(list(map(printable, item.text.split("\n"))), "text") for item in errors_first]

    def _hidden(self) -> Iterable[str]:
        """One piece for each hidden change. The first of a group brings the group's heading."""
        for group in hidden_groups(self._report):
            heading = (
                "- "
                + ": ".join(
                    [code(", ".join(group.places)) if group.places else "as a whole", *map(_cited, group.citations)]
                )
                + "\n"
            )
            yield from (heading * (number == 0) + f"  - {code(name)}" for number, name in enumerate(group.names))
            yield from (f"    - knock-on: {code(name)}" for name in group.knock_ons)


def _shifts(report: Report) -> Iterable[str]:
    """What each shift really does, and the `moved` blocks for the renames."""
    yield from (fenced(list(map(printable, shift_sentences(item))), "text") for item in report.resources if item.shift)
    if report.renames:
        yield f"{MOVED_TITLE}\n\n{fenced(moved_blocks(report.renames), 'hcl')}"


def _footnote(citation: Citation, number: int) -> str:
    return f"- \\[{number}\\] {source_of(citation)}{_cited(citation)}"


def _cited(citation: Citation) -> str:
    parts = {code: citation.reason.strip(), link: citation.link}
    remark = [f"({code(citation.remark)})"] if citation.remark else []
    return " ".join([*(written(part) for written, part in parts.items() if part), *remark])


def _size(lines: list[str]) -> int:
    return sum(len(line.encode(errors="replace")) + 1 for line in lines)


def _first(lines: list[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if (room := room - _size([line])) < 0:
            break
        kept.append(line)
    return kept
