"""JUnit XML."""

from xml.etree import ElementTree


def test_junit_keeps_errors_apart_from_failures(place, regressed):
    place.bench("compare", "demo", "--junit", "out/compare.xml")
    place.bench("run", "demo", "--agent-cmd", place.agent("printf ']]>\\033' > evil.txt"), "--junit", "out/run.xml")
    for name in ("compare", "run"):
        root = ElementTree.parse(place.root / f"out/{name}.xml").getroot()
        assert {test.get("name"): [mark.tag for mark in test] for test in root.iter("testcase")} == {
            "broken": ["failure"],
            "fine": [],
            "unmeasured": ["error"],
        }
        assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("3", "1", "1")
        assert "]]>" in root.find(".//failure").text
    assert place.bench("run", "demo", "--agent-cmd", "true", "--junit", "out").returncode == 2
