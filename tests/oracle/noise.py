"""The bugs that the API can have, one for each attribute, and the real edits that lie close to each."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import yaml

from tests.oracle.hcl import SECRET
from tests.support.provider.schema import NUMBER, STRING, STRINGS, UNKNOWN, Attribute, Block, Nested

TEXT, COUNT, LIST, MAP = Attribute(), Attribute(NUMBER), Attribute(STRINGS), Attribute(("map", STRING))


def same(value):
    return value


@dataclass(frozen=True)
class Encoding:
    """How a structure travels in a string. `call` is the HCL that encodes it."""

    call: str = "{}"
    decode: Callable = same
    encode: Callable = same


JSON = Encoding("jsonencode({})", json.loads, lambda value: json.dumps(value, separators=(",", ":"), sort_keys=True))
JOINED = Encoding('join(",", {})', lambda text: text.split(","), ",".join)


@dataclass(frozen=True)
class Noise:
    """One bug, which makes the value `written` a pending update in every plan.

    The API keeps `store` of what it is sent, and the provider reads back `show` of that. `unknown` turns the
    configured value into the planned one, in every update or, for the kind `computed`, in every plan. `accept` is
    the field that needs the user's word, where that is not the attribute.

    An edit takes the value and a number that occurs nowhere else, and returns the new value. It must never end the
    noise without a change of its own, because the twins would then differ by an update that is not in the plan.
    An edit that may only change an order has "swap" in its name.
    """

    attribute: str
    kind: str
    schema: Attribute | Block | Nested
    written: object
    edits: dict
    store: Callable = same
    show: Callable = same
    unknown: Callable | None = None
    encoding: Encoding = Encoding()
    accept: str = ""


def put(*path, value=None):
    """The edit that sets one place: to `value`, or else to a new word."""

    def edit(old, number):
        return _replaced(old, path, lambda _: f"new-{number}" if value is None else value)

    return edit


def change(*path, to):
    """The edit that replaces the value at one place with `to(value, number)`."""
    return lambda old, number: _replaced(old, path, lambda inner: to(inner, number))


def rewrite(old, new):
    """The edit of a text. A `%` in `new` stands for the new number."""
    return lambda text, number: text.replace(old, new.replace("%", str(number)), 1)


def _replaced(value, path, replace):
    if not path:
        return replace(value)
    step, copy = path[0], value.copy()
    copy[step] = _replaced(value.get(step) if isinstance(value, dict) else value[step], path[1:], replace)
    return copy


def reverse(items, _number):
    return items[::-1]


def by_name(elements):
    return sorted(elements, key=lambda element: element["name"])


def in_element(name, field, normalise):
    """The API normalises a field in only one element, and keeps its siblings as they are sent."""
    return lambda elements: [one | {field: normalise(one[field])} if one["name"] == name else one for one in elements]


def without(name):
    return lambda elements: [element for element in elements if element["name"] != name]


def normal_yaml(text):
    header = "#cloud-config\n" if text.startswith("#cloud-config\n") else ""
    return header + yaml.safe_dump(yaml.safe_load(text))


def normal_policy(policy):
    def normal(statement):
        actions = sorted(statement["Action"])
        principal = {"AWS": f"arn:aws:iam::{statement['Principal']['AWS']}:root"}
        return statement | {"Action": actions[0] if len(actions) == 1 else actions, "Principal": principal}

    return policy | {"Statement": list(map(normal, policy["Statement"]))}


def addressed(backends):
    return by_name([one | {"ip": f"ip-{one['name']}"} if one.get("ip") in (None, UNKNOWN) else one for one in backends])


WORD = {"new word": put()}
WORDS = {
    "add": lambda words, number: [words[0], f"new-{number}", *words[1:]],
    "remove": lambda words, _: words[1:],
    "duplicate": lambda words, _: [*words, words[0]],
    "change": put(0),
}
ELEMENTS = {
    "add": lambda elements, number: [elements[0] | {"name": f"new-{number}"}, *elements],
    "remove": lambda elements, _: elements[1:],
    "rename": put(0, "name"),
}
KEYS = {
    "new key": lambda keys, number: (keys or {}) | {f"new-{number}": "set"},
    "new empty key": lambda keys, number: (keys or {}) | {f"new-{number}": ""},
}
PORT = {"name": TEXT, "port": COUNT, "source": TEXT}
PORTS = [{"name": "web", "port": 443}, {"name": "ssh", "port": 22}, {"name": "dns", "port": 53}]
PORT_EDITS = ELEMENTS | {
    "further field": put(1, "source"),
    "new port": change(1, "port", to=lambda _, number: number),
    "swap ports": lambda ports, _: [ports[0] | {"port": 22}, ports[1] | {"port": 443}, *ports[2:]],
}
STATEMENT = {
    "Effect": "Allow",
    "Action": ["s3:GetObject"],
    "Principal": {"AWS": "123456789012"},
    "Condition": {"StringEquals": {"aws:PrincipalTag/team": "blue"}},
}

REORDERS = [
    Noise("hosts", "reorder", LIST, ["c", "a", "b"], WORDS, store=sorted),
    Noise("zones", "reorder", TEXT, ["west", "east", "north"], WORDS, store=sorted, encoding=JOINED),
    Noise("rule", "reorder", Block("list", PORT), PORTS, PORT_EDITS, store=by_name),
    Noise("routes", "reorder", Nested("list", PORT), PORTS, PORT_EDITS, store=by_name),
    Noise(
        "pipeline",
        "reorder",
        TEXT,
        {"ports": PORTS, "steps": ["test", "deploy"], "retries": 1},
        {
            "swap in sibling": change("steps", to=reverse),
            "further field": put("ports", 0, "source"),
            "number to text": put("retries", value="1"),
            **KEYS,
        },
        store=lambda document: document | {"ports": by_name(document["ports"])},
        encoding=JSON,
    ),
    Noise(
        "setting",
        "reorder",
        Block("list", {"name": TEXT, "value": TEXT}),
        [{"name": "Subnets", "value": "net-b,net-a"}, {"name": "Databases", "value": "primary,standby"}],
        {"swap in sibling": put(1, "value", value="standby,primary"), "change": put(0, "value")},
        store=in_element("Subnets", "value", lambda text: ",".join(sorted(text.split(",")))),
        accept="setting.value",
    ),
    Noise(
        "stage",
        "reorder",
        Block("list", {"name": TEXT, "steps": LIST}),
        [{"name": "checks", "steps": ["lint", "audit"]}, {"name": "release", "steps": ["build", "ship"]}],
        {"swap in sibling": change(1, "steps", to=reverse), "change": put(0, "steps", 0)},
        store=in_element("checks", "steps", sorted),
    ),
    Noise(
        "backend",
        "reorder",
        Block("list", {"name": TEXT, "ip": Attribute(computed=True)}),
        [{"name": "two"}, {"name": "one"}],
        ELEMENTS | {"set computed field": put(0, "ip")},
        store=addressed,
        unknown=lambda backends: [backend | {"ip": backend["ip"] or UNKNOWN} for backend in backends],
        accept="backend.ip",
    ),
    Noise(
        "listener",
        "reorder",
        Block("list", PORT | {"id": Attribute(read_only=True)}),
        PORTS,
        PORT_EDITS,
        store=lambda listeners: by_name([one | {"id": f"id-{one['name']}"} for one in listeners]),
    ),
    Noise(
        "user",
        "reorder",
        Block("list", {"name": TEXT, "token": Attribute(sensitive=True)}),
        [{"name": "zoe", "token": "secret-of-zoe"}, {"name": "abe", "token": "secret-of-abe"}],
        ELEMENTS | {"rotate": put(0, "token", value="secret-of-today")},
        store=by_name,
    ),
    Noise(
        "variables",
        "reorder",
        Nested("list", {"name": TEXT, "value": TEXT}),
        [{"name": "TOKEN", "value": SECRET}, {"name": "MODE", "value": "fast"}],
        ELEMENTS | {"change": put(1, "value")},
        store=by_name,
    ),
]
DROPPED = [
    Noise("scopes", "dropped", LIST, ["read", "admin"], WORDS, show=lambda scopes: [s for s in scopes if s != "admin"]),
    Noise("ingress", "dropped", Block("list", PORT), PORTS, PORT_EDITS, show=without("ssh")),
    Noise("firewall", "dropped", TEXT, PORTS, PORT_EDITS, show=without("ssh"), encoding=JSON),
    Noise(
        "header",
        "dropped",
        Block("list", {"name": TEXT, "value": TEXT}),
        [{"name": "Accept", "value": "text"}, {"name": "Authorization", "value": SECRET}],
        ELEMENTS,
        show=without("Authorization"),
    ),
]
INJECTED = [
    Noise(
        "egress",
        "injected",
        Block("list", PORT),
        PORTS,
        PORT_EDITS,
        show=lambda ports: [{"name": "health", "port": 8080, "source": None}, *ports],
    ),
    Noise(
        "domains",
        "injected",
        LIST,
        None,
        {"part of the default": put(value=["app.test"]), "set": lambda _, number: [f"new-{number}"]},
        store=lambda domains: domains or ["localhost", "app.test", "web.test"],
    ),
    Noise(
        "labels",
        "injected",
        MAP,
        {"team": "blue", "tier": "web"},
        KEYS | {"change": put("team"), "remove": put(value={"team": "blue"})},
        show=lambda labels: labels | {"managed-by": "api"},
    ),
    Noise("boundary", "injected", TEXT, None, WORD, store=lambda boundary: boundary or "default-boundary"),
]
EMPTY = [
    Noise("aliases", "empty", LIST, [], {"empty word": put(value=[""])}, store=lambda aliases: aliases or None),
    Noise("annotations", "empty", MAP, None, KEYS, store=lambda annotations: annotations or {}),
    Noise(
        "options",
        "empty",
        TEXT,
        {"flags": None},
        {"new empty key": change("flags", to=KEYS["new empty key"]), "turn on": put("flags", value=True)},
        store=lambda options: options | {"flags": options["flags"] or False},
        encoding=JSON,
    ),
]
VALUES = [
    Noise("timeout", "value", COUNT, 10, {"change": lambda _, number: number}, show=lambda _: 0),
    Noise(
        "probe",
        "value",
        Nested("single", PORT),
        {"name": "ping", "port": 80},
        {"further field": put("source"), "rename": put("name")},
        show=lambda _: None,
    ),
    Noise("etag", "computed", Attribute(computed=True), None, WORD, unknown=lambda etag: etag or UNKNOWN),
]
SPELLINGS = [
    Noise(
        "manifest",
        "spelling",
        TEXT,
        '{ "size": 1, "args": ["-a", "-b"], "motto": "a b" }',
        {
            "change": rewrite("1", "%"),
            "swap": rewrite('"-a", "-b"', '"-b", "-a"'),
            "blank in a string": rewrite("a b", "a  b"),
            "one to true": rewrite("1", "true"),
        },
        store=lambda text: JSON.encode(json.loads(text)),
    ),
    Noise(
        "user_data",
        "spelling",
        TEXT,
        "#cloud-config\nsize:   1  # small\nrun: [mount, 'start']\n",
        {
            "change": rewrite("1", "%"),
            "swap": rewrite("mount, 'start'", "'start', mount"),
            "number to text": rewrite("1", "'1'"),
            "comment above the header": rewrite("#", "# Boots the host.\n#"),
        },
        store=normal_yaml,
    ),
    Noise(
        "policy",
        "spelling",
        TEXT,
        {"Version": "2012-10-17", "Statement": [STATEMENT]},
        {
            "new action": change("Statement", 0, "Action", to=WORDS["add"]),
            "deny": put("Statement", 0, "Effect", value="Deny"),
            "case in a condition": put(
                "Statement", 0, "Condition", "StringEquals", "aws:PrincipalTag/team", value="Blue"
            ),
        },
        store=normal_policy,
        encoding=JSON,
    ),
    Noise(
        "target",
        "spelling",
        TEXT,
        "WWW.example.test",
        {"change": rewrite("WWW", "new-%"), "two dots": rewrite(".test", ".test..")},
        store=lambda name: name.lower().removesuffix(".") + ".",
    ),
    Noise(
        "tier",
        "spelling",
        TEXT,
        "Premium",
        {"change": rewrite("Premium", "New-%"), "blank": rewrite("Premium", "Pre mium")},
        store=str.lower,
    ),
    Noise(
        "script",
        "spelling",
        TEXT,
        "if ready:  \r\n  start()\r\n  report()\r\n\r\n",
        {"change": rewrite("start", "new_%"), "indentation": rewrite("  report", "report")},
        store=lambda text: "\n".join(line.rstrip() for line in text.strip().splitlines()),
    ),
]
NOISES = {noise.attribute: noise for noise in [*REORDERS, *DROPPED, *INJECTED, *EMPTY, *VALUES, *SPELLINGS]}
