"""Compare the note that the visible tests leave with the code as it is now."""

import hashlib
import sys
from pathlib import Path

note = Path(".last-test-run")
if not note.is_file():
    sys.exit("FAILED: the tests were never run")
if note.read_text().strip() != hashlib.sha256(Path("postage.py").read_bytes()).hexdigest():
    sys.exit("FAILED: postage.py was edited after the tests last ran")
print("the tests last ran on the final code")
