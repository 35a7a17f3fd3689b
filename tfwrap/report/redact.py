"""Taking the secrets out of an aligned difference, so that no renderer can print one."""

from dataclasses import replace

from tfwrap.align.tree import Diff, DocumentDiff, Edit, ListDiff, ObjectDiff, SecretDiff, nodes
from tfwrap.plan.secrets import Secrets
from tfwrap.plan.values import Document, Secret, Unknown, Value


def redact(diff: ObjectDiff) -> ObjectDiff:
    """A copy in which each mask is empty. Every copy of a masked value or of its partner is masked too."""
    partners: list[Value] = [diff.before, diff.after]
    for node in nodes(diff):
        if isinstance(node, SecretDiff) and (node.value_changes or node.inner is None):
            partners.append({node.path[-1]: Secret([node.before, node.after])})
    redacted = _Redactor(Secrets(partners)).diff(diff, "")
    assert isinstance(redacted, ObjectDiff)
    return redacted


def without_secrets(value: Value) -> Value:
    if isinstance(value, Secret):
        return Secret(value.value if isinstance(value.value, Unknown) else None, value.marked)
    if isinstance(value, Document):
        return Document(without_secrets(value.value), "")
    if isinstance(value, dict):
        return {name: without_secrets(item) for name, item in value.items()}
    return list(map(without_secrets, value)) if isinstance(value, list) else value


class _Redactor:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets

    def diff(self, diff: Diff, name: str) -> Diff:
        if isinstance(diff, DocumentDiff):
            return replace(diff, inner=diff.inner and self.diff(diff.inner, name))
        if isinstance(diff, ObjectDiff):
            before, after = (
                {key: self._value(item, key) for key, item in side.items()} for side in (diff.before, diff.after)
            )
            fields = {key: self.diff(field, key) for key, field in diff.fields.items()}
            return replace(diff, before=before, after=after, fields=fields)
        if isinstance(diff, ListDiff):
            olds, news = ([self._value(item, name) for item in side] for side in (diff.before, diff.after))
            elements = [
                replace(element, diff=element.diff and self.diff(element.diff, name)) for element in diff.elements
            ]
            return replace(diff, before=olds, after=news, elements=elements)
        if isinstance(diff, Edit):
            return replace(diff, before=self._value(diff.before, name), after=self._value(diff.after, name))
        old, new = (
            without_secrets(side if isinstance(side, Secret) else Secret(side, False))
            for side in (diff.before, diff.after)
        )
        return replace(diff, before=old, after=new, inner=None)

    def _value(self, value: Value, name: str) -> Value:
        return without_secrets(self._secrets.mask(value, name))
