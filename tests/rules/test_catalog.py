import pytest

from tfwrap.rules.ruleset import provider_catalog, providers
from tfwrap.rules.versions import satisfies


@pytest.mark.parametrize("provider", providers())
def test_entries_are_complete_and_safe(provider):
    catalog = provider_catalog(provider)
    assert catalog.allow or catalog.ordered
    for entry in (*catalog.allow, *catalog.ordered):
        assert entry.resource.startswith(f"{provider}_")
        assert entry.reason
        assert entry.link.startswith("https://")
    for rule in catalog.allow:
        assert not (rule.skip_apply or rule.knock_on or rule.address or rule.folder or rule.output or rule.until)
        assert not rule.fixed_in or not satisfies(rule.fixed_in, rule.provider_version)
    suppressed = {(rule.resource, rule.attribute) for rule in catalog.allow if rule.action == "suppress"}
    assert not suppressed & {(entry.resource, entry.attribute) for entry in catalog.ordered}
