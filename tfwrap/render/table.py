"""tfwrap's own tables."""

import os

from tfwrap.errors import printable

PIPE_WIDTH = 10_000


def print_table(title: str | None, headings: list[str], rows: list[list[str]]) -> None:
    """Cells are text, never markup. In a pipe each row stays on one line, for grep."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(heading, overflow="fold") for heading in headings), box=None, show_header=any(headings))
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if os.isatty(1) else PIPE_WIDTH)
    if title:
        console.print(Text(printable(title), style="bold"), soft_wrap=True)
    with console.capture() as captured:
        console.print(table)
    console.file.write("".join(line.rstrip() + "\n" for line in captured.get().splitlines()) + "\n")
