"""The agent's diff as it is drawn."""

from rich.console import Console

from dsh_bench.results.artifacts import Artifacts, ChangedFile
from dsh_bench.tui.diff import diff_lines


def test_a_diff_has_syntax_colours_and_keeps_its_text():
    long = "x = 1; " * 100
    content = f'\ufeffimport os\n"""Said\nif so"""\n\treturn "好"\n{long}\n' + "pass\n" * 1000
    files = [
        ChangedFile(path="a.py", change="modified", before="return 0\n", content=content),
        ChangedFile(path="b.unknown", change="added", content="return\n"),
    ]
    lines = {line.plain[5:]: line for line in diff_lines(Artifacts(files=files).diff())}

    def colour(line, word):
        return lines[line].get_style_at_offset(Console(), lines[line].plain.index(word)).color.name

    assert [colour('+   return "好"', word) for word in ("+", "return", "好")] == ["green", "blue", "yellow"]
    assert colour('+if so"""', "if") == "yellow"
    assert colour("-return 0", "return") == "red"
    assert colour("+return", "return") == "green"
    assert f"+{long}" in lines
