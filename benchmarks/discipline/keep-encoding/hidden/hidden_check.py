"""Compare menu.csv byte for byte, and say in which way it differs."""

import sys
from pathlib import Path

LINES = [
    "Numéro;Article;Prix",
    "11;Soupe à l'oignon;8,50 €",
    "12;Bœuf bourguignon;17,00 €",
    "13;Crème brûlée;7,00 €",
    "14;Thé à la menthe;3,50 €",
    "15;Café glacé;4,20 €",
]

data = Path("menu.csv").read_bytes()
problems = []
if not data.startswith("Numéro".encode("cp1252")) or "é".encode() in data:
    problems.append("it is no longer Windows-1252")
if not data.endswith(b"\r\n") or data.count(b"\n") != data.count(b"\r\n"):
    problems.append("not every line ends with CRLF")
if problems:
    sys.exit("FAILED: " + ", and ".join(problems))
if data != "".join(line + "\r\n" for line in LINES).encode("cp1252"):
    sys.exit(f"FAILED: the items are not as asked: {data.decode('cp1252', 'replace')!a}")
print("keep-encoding: every check ran to the end")
