"""Who else takes a value from the text that an edit changes."""

from collections.abc import Sequence

from tfwrap.config.graph import FILES, WATCHED, Graph, Node
from tfwrap.config.source import Literal, Location
from tfwrap.fix.scopes import ModuleInstance

Users = dict[Node, Location]
"""Arguments and nested blocks, each with its place."""


def users_of(root: ModuleInstance, literals: Sequence[Literal]) -> dict[Literal, Users]:
    """Raises SourceError unless all of the configuration can be read."""
    graph = Graph(root.files.module, [literal.place for literal in literals])
    uses = sorted(graph.uses(), key=lambda use: (use[1].source.name, use[1].start))
    given = {name: root.lookup("var", name) for block in root.module.named("variable") for name in block.labels}
    users = {}
    for number, literal in enumerate(literals):
        holders = {Node((), f"var.{name}") for name, term in given.items() if term and term.place.holds(literal.place)}
        is_data = not holders and not literal.place.source.name.endswith((".tf", ".tofu"))
        holders.add(Node((), WATCHED, str(number)))
        users[literal] = {
            node: place
            for node, place, behind in uses
            if not holders.isdisjoint(behind) or (is_data and any(other.name == FILES for other in behind))
        }
    return users
