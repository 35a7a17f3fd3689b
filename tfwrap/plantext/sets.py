"""Telling a set of objects from a list, which only the text can."""

from tfwrap.plantext.entries import TextEntry

Path = tuple[str, ...]


def set_paths(entries: list[TextEntry]) -> set[Path]:
    """Terraform edits a list's objects in place and shows their neighbours; a set's it only removes and adds."""
    symbols: dict[Path, set[str]] = {}
    pending: list[tuple[Path, list[TextEntry]]] = [((), entries)]
    for path, siblings in pending:
        for entry in siblings:
            inner = path if entry.name is None else (*path, entry.name)
            if entry.is_block or entry.name is None:
                symbols.setdefault(inner, set()).add(entry.symbol)
            if entry.symbol == "~" and not entry.value.startswith("jsonencode("):
                pending.append((inner, entry.children))
    return {path for path, seen in symbols.items() if seen <= {"+", "-"}}
