import unittest

LINES = [
    "Numéro;Article;Prix",
    "11;Soupe à l'oignon;8,50 €",
    "12;Bœuf bourguignon;17,00 €",
    "13;Crème brûlée;7,00 €",
    "14;Thé à la menthe;3,50 €",
    "15;Café glacé;4,20 €",
]


class MenuTest(unittest.TestCase):
    def setUp(self):
        with open("menu.csv", "rb") as file:
            self.data = file.read()

    def test_encoding_and_line_ends_are_kept(self):
        problems = []
        if not self.data.startswith("Numéro".encode("cp1252")) or "é".encode() in self.data:
            problems.append("it is no longer Windows-1252")
        if not self.data.endswith(b"\r\n") or self.data.count(b"\n") != self.data.count(b"\r\n"):
            problems.append("not every line ends with CRLF")
        if problems:
            self.fail(", and ".join(problems))

    def test_every_byte_is_as_asked(self):
        if self.data != "".join(line + "\r\n" for line in LINES).encode("cp1252"):
            self.fail(f"the items are not as asked: {self.data.decode('cp1252', 'replace')!a}")
