"""`--help` names everything, in words meant for users, and its examples can be typed."""

import re
import shlex

import pytest
from typer.core import TyperOption
from typer.main import get_command

from dsh_bench.cli.app import app, load_command

COMMANDS = {(): get_command(app)} | {(name,): load_command(name) for name in get_command(app).commands}
COMMANDS |= {("pack", name): command for name, command in COMMANDS["pack",].commands.items()}


@pytest.mark.parametrize("path", COMMANDS, ids=lambda path: " ".join(("bench", *path)))
def test_it_lists_every_command_and_option_and_its_examples_parse(place, path):
    command, text = COMMANDS[path], place.bench(*path, "--help").stdout
    flags = [max(each.opts, key=len) for each in command.params if isinstance(each, TyperOption)]
    for name in [*flags, *getattr(command, "commands", ())]:
        assert re.search(rf"^  (-\w, )?{name}( \S+)?  +\w", text, re.MULTILINE), name
    assert not re.search(r"[{}<>]|\[required\]|\.\.\.$", text.partition("\n")[2], re.MULTILINE)
    assert "{" not in text

    examples = [shlex.split(line)[1:] for line in text.partition("Examples:")[2].splitlines() if line[:3] == "  b"]
    assert examples and all(tuple(words[: len(path)]) == path for words in examples)
    for words in examples:
        named = max((each for each in COMMANDS if tuple(words[: len(each)]) == each), key=len)
        COMMANDS[named].make_context("bench", words[len(named) :])


def test_a_language_that_does_not_exist_is_refused(place):
    done = place.bench("suites", "--lang", "fr")
    assert (done.returncode, "--lang fr" in done.stderr, "en, zh" in done.stderr) == (2, True, True)
