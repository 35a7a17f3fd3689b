import pytest

from tfwrap.rules.paths import address_matches


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("module.svc[0].demo_thing.a", True),
        ('module.svc["x].y"].demo_thing.a', True),
        ('module.svc["x"].module.inner[0].demo_thing.a', False),
        ('module.svc["x"].module.inner["y"].demo_thing.a', False),
        ("module.svc.demo_thing.a", False),
    ],
)
def test_a_star_in_brackets_stands_for_one_key_and_reaches_no_nested_module(address, expected):
    assert address_matches("module.svc[*].demo_thing.a", address) is expected
