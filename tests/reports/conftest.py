"""A regressed run whose text would be markup in any report."""

import shutil

import pytest

HOSTILE = (
    "[/ [/INST] [b \x1b]0;x\x07 \x1b[2J \0 \ufffe ]]> </script><script>document.title='owned'</script> "
    " <img src=x> a|b\n```\n# h [l](u)"
)


@pytest.fixture(scope="session")
def regressed_project(new_place):
    with new_place() as place:
        place.write("evil.txt", HOSTILE)
        check = {"kind": "command", "run": "! cat evil.txt # | `x` <b>"}
        place.case("broken", [check], title=HOSTILE.replace("\0", ""))
        place.case("fine", [{"kind": "file-absent", "path": "x"}])
        place.case("unmeasured", [{"kind": "command", "run": "no-such-program-here"}])
        place.run("true", repeat=5)
        place.run(f"tee evil.txt < {place.root / 'evil.txt'}", flags={"readable": ["evil.txt"]}, repeat=5)
    return place.root


@pytest.fixture
def regressed(place, regressed_project):
    shutil.copytree(regressed_project, place.root, dirs_exist_ok=True)
    return place.project.store.find("latest")
