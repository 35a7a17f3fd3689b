"""The ways to look at a plan through tfwrap, and what a reader sees in each format."""

import json
import re
from dataclasses import dataclass

SUFFIXES = {"markdown": ".md", "json": ".json"}
_KEY = re.compile(r"\[[^\]]*\]")
_HIDDEN_IN_MARKDOWN = re.compile(r"<details><summary>[^<]*hidden.*?</details>", re.DOTALL)


@dataclass(frozen=True)
class View:
    """One report. `code` is the command's detailed exit code, or None if it has none."""

    source: str
    format: str
    text: str
    code: int | None = None

    def __str__(self):
        return f"{self.source} as {self.format}"

    def entries(self):
        """The resources and outputs of a JSON report, by address."""
        report = json.loads(self.text)
        resources = {entry["address"]: entry for entry in report["resources"]}
        return resources | {f"output.{entry['name']}": entry for entry in report["outputs"]}

    def says_pending(self):
        if self.format == "json":
            return json.loads(self.text)["changes_pending"]
        return "No changes" not in self.text

    def shows(self, address):
        """Whether the resource or output is in view as a change."""
        output = address.removeprefix("output.") if address.startswith("output.") else None
        if self.format == "json":
            return not self.entries().get(address, {"hidden": True})["hidden"]
        if self.format == "markdown":
            # Markdown may name several instances at once, so keys do not count.
            text, name = _KEY.sub("", _HIDDEN_IN_MARKDOWN.sub("", self.text)), output or _KEY.sub("", address)
            return bool(re.search(rf"(?<![\w.])(output\.)?{re.escape(name)}\b", text))
        if output:
            return bool(re.search(rf"(?m)^  [-+~] {output} +=", self.text.partition("Changes to Outputs:")[2]))
        return bool(re.search(rf"(?m)^ *# {re.escape(address)} (will|must) be ", self.text))

    def draws(self, word):
        """Whether a new value can be read, in whatever layout. A JSON report holds no values."""
        return self.format == "json" or word in self.text


def look(twin, source, command, printed, written):
    """Run the command, which prints one format, and have it write another. Returns both views."""
    report = twin.folder.with_name("report").with_suffix(SUFFIXES[written])
    report.unlink(missing_ok=True)
    done = twin.tfwrap(*command, codes=(0, 2), env={"TFWRAP_REPORT": report})
    code = None if command[0] == "show" else done.returncode
    return [View(source, printed, done.stdout, code), View(source, written, report.read_text())]


def review(twin, source, plan, printed, written):
    return look(twin, source, ["review", plan, "--detailed-exitcode", f"--format={printed}"], printed, written)


def views_of(scene, plan_json, dice):
    """The edited plan live, saved and as JSON. Formats and the command for the saved plan take turns, to save time."""
    twin, plan = scene.edited, scene.edited_plan
    first, second = dice.sample(list(SUFFIXES), 2)
    views = look(twin, "plan", ["plan", "-no-color", "-detailed-exitcode"], "text", first)
    if dice.random() < 0.5:
        views += look(twin, "show", ["show", "-no-color", plan], "text", second)
    else:
        views += review(twin, "review", plan, dice.choice(["text", first]), second)
    views += review(twin, "review of JSON", plan_json, *dice.choice([("text", first), (first, second)]))

    others = [edit for edit in scene.edits if edit.slot.group != "template"]
    if others != scene.edits:
        reviewer = twin.copy("reviewer", scene.program.files(others))
        views += review(
            reviewer, "review beside the unedited template", plan, dice.choice(["text", "markdown"]), "json"
        )
    return views
