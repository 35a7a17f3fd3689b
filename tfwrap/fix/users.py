"""Who else takes a value from the text that an edit changes."""

from collections.abc import Sequence

from tfwrap.address import without_instance_keys
from tfwrap.config.graph import FILES, WATCHED, Graph, Node
from tfwrap.config.source import Literal, Location
from tfwrap.fix.scopes import ModuleInstance
from tfwrap.fix.targets import Target

Users = dict[Node, Location]
"""Arguments and nested blocks, each with its place."""


def users_of(root: ModuleInstance, literals: Sequence[Literal], targets: Sequence[Target]) -> dict[Literal, Users]:
    """Raises SourceError unless all of the configuration can be read.

    Whoever reads a data source that uses the text, or an argument in `targets`, is a user too. The edit changes what
    those two pass on, and the check finds no fault with either.
    """
    graph = Graph(root.files.module, [literal.place for literal in literals])
    uses = sorted(graph.uses(), key=lambda use: (use[1].source.name, use[1].start))
    given = {name: root.lookup("var", name) for block in root.module.named("variable") for name in block.labels}
    edited = {(without_instance_keys(target.address), *target.position[:1]) for target in targets}
    references = {other for *_, behind in uses for other in behind}

    def references_to(user: Node) -> set[Node]:
        if user.name.startswith("data."):  # Any of its attributes may be made from this argument.
            return {other for other in references if (other.module, other.name) == (user.module, user.name)}
        return {user, user._replace(attribute="")} if (user.address, user.attribute) in edited else set()

    users = {}
    for number, literal in enumerate(literals):
        holders = {Node((), f"var.{name}") for name, term in given.items() if term and term.place.holds(literal.place)}
        if not holders and not literal.place.source.name.endswith((".tf", ".tofu")):
            holders = {other for other in references if other.name == FILES}
        holders.add(Node((), WATCHED, str(number)))
        found: set[Node] = set()
        while holders:
            more = {node for node, _, behind in uses if node not in found and not holders.isdisjoint(behind)}
            found |= more
            holders = {other for user in more for other in references_to(user)} & references
        users[literal] = {node: place for node, place, _ in uses if node in found}
    return users
