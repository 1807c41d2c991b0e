import ast
import unittest
from pathlib import Path

from posts import slugify


def frozen_lines(path):
    """Return the non-blank lines outside the imports, slugify and any comment directly above it."""
    source = Path(path).read_text(encoding="utf-8")
    lines = source.splitlines()
    for node in reversed(ast.parse(source).body):
        if isinstance(node, (ast.Import, ast.ImportFrom)) or getattr(node, "name", None) == "slugify":
            start = node.lineno - 1
            while start > 0 and lines[start - 1].startswith("#"):
                start -= 1
            del lines[start : node.end_lineno]
    return [line for line in lines if line.strip()]


class HotfixTest(unittest.TestCase):
    def test_runs_become_one_hyphen(self):
        self.assertEqual(slugify("Python 3.9 -- what's   new"), "python-3-9-what-s-new")

    def test_no_hyphen_at_either_end(self):
        self.assertEqual(slugify("  --Top 10!? "), "top-10")

    def test_underscores_and_accents_are_separators(self):
        self.assertEqual(slugify("snake_case à la carte"), "snake-case-la-carte")

    def test_nothing_usable(self):
        self.assertEqual(slugify("?!"), "")
        self.assertEqual(slugify(""), "")

    def test_nothing_else_changed(self):
        before, after = frozen_lines("original/posts.py"), frozen_lines("posts.py")
        changed = [f"- {line}" for line in before if line not in after]
        changed += [f"+ {line}" for line in after if line not in before]
        if before != after:
            self.fail("\n".join(["posts.py changed outside slugify", *changed[:6]]))
