"""Writes the keys of a rules file, as `tfwrap/rules/model.py` states them, into docs/rules.md and the man page.

Run `python -m scripts.rule_keys` after changing a key. A test fails while either page is out of date.
"""

import re
from pathlib import Path

from tfwrap.rules.model import KINDS, Key
from tfwrap.rules.parse import ALLOW_KEYS, FILE_KEYS, ORDERED_KEYS

ROOT = Path(__file__).parent.parent
TABLES = {"settings": {"catalog": FILE_KEYS["catalog"]}, "allow": ALLOW_KEYS, "ordered": ORDERED_KEYS}
_MARKED = re.compile(r"(?ms)^([^\n]*keys of (\w+), written by scripts/rule_keys.py[^\n]*\n).*?^(?=[^\n]*end of keys)")


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    writers = {ROOT / "docs" / "rules.md": _markdown, ROOT / "man" / "tfwrap.toml.5": _roff}
    return {
        path: _MARKED.sub(lambda found, write=write: found[1] + write(TABLES[found[2]]), path.read_text())
        for path, write in writers.items()
    }


def _meaning(key: Key) -> str:
    kinds = ", ".join(f"`{kind}`" for kind in key.kinds)
    limit = f" Only for {kinds}." if key.kinds != KINDS else ""
    return key.meaning + limit + (f' The default is `"{key.default}"`.' if key.default else "")


def _markdown(keys: dict[str, Key]) -> str:
    rows = (
        f"| `{name}` | {key.type.notation.replace(' | ', ', ')} | {_meaning(key)} |\n" for name, key in keys.items()
    )
    return "| key | value | meaning |\n|---|---|---|\n" + "".join(rows) + "\n"


def _roff(keys: dict[str, Key]) -> str:
    def escaped(text: str) -> str:
        return re.sub("`(.*?)`", r"\\fB\1\\fP", text.replace("-", "\\-").replace('"', "\\(dq"))

    return "".join(
        f'.TP\n.BR {name} " = {escaped(key.type.notation)}"\n{escaped(_meaning(key))}\n' for name, key in keys.items()
    )


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
