"""The `tests` assertion, with `go test` and `cargo test`."""

import os
import shutil
import subprocess

import pytest
from support import REAL_ENVIRONMENT

pytestmark = pytest.mark.usefixtures("toolchain")

GO = "package calc\n\nfunc Add(a, b int) int { return a - b }\n"
GO_TESTS = """package calc
import "testing"
func TestZero(t *testing.T) { if Add(0, 0) != 0 { t.Fatal("zero") } }
func TestSums(t *testing.T) {
    t.Run("left", func(t *testing.T) { if Add(1, 0) != 1 { t.Fatal("left") } })
    t.Run("small", func(t *testing.T) { if Add(1, 2) != 3 { t.Fatal("small sum") } })
}
func TestLater(t *testing.T) { if Add(1, 1) == 0 { t.Skip("not yet") } }
"""
RUST = """pub fn add(a: i32, b: i32) -> i32 { a - b }

pub mod inner {
    #[cfg(test)]
    mod tests {
        #[test]
        fn nested() { assert!(crate::add(2, 2) == 4, "nested sum"); }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn zero() { assert_eq!(super::add(0, 0), 0); }
    #[test]
    fn small() { assert!(super::add(1, 2) == 3, "small sum"); }
}
"""
CARGO = '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n'


def asked(*words):
    if not shutil.which(words[0]):
        pytest.skip(f"needs {words[0]}")
    return subprocess.run(words, env=REAL_ENVIRONMENT, check=True, capture_output=True, text=True).stdout.strip()


def failing(result):
    return {test.name: test.message for test in result.tests.failing}


def test_go(place):
    """One test, since its first trial compiles the standard library for the others."""
    asked("go", "version")
    (cache := place.base / "go-cache").mkdir()

    def grade(script, files=None, **keys):
        files = {
            "fixture/go.mod": "module calc\n\ngo 1.20\n",
            "fixture/calc.go": GO,
            "fixture/other/other_test.go": 'package other\nimport "testing"\nfunc TestOther(t *testing.T) {}',
            "hidden/calc_test.go": GO_TESTS,
            **(files or {}),
        }
        run = f"GOCACHE={cache} CGO_ENABLED=0 go test -vet=off ./..."
        place.case(assertions=[{"kind": "tests", "run": run, **keys}], files=files)
        return place.trial(script, flags={"writable": [str(cache)]}).assertions[0]

    result = grade("rm other/other_test.go; printf 'package calc\\nfunc TestMain(m *testing.M) {}' > main_test.go")
    assert result.detail.startswith("3 of 6 tests pass")
    assert failing(result).keys() == {"calc::TestSums", "calc::TestSums/small", "calc::TestLater"}
    assert "small sum" in failing(result)["calc::TestSums/small"] and "not yet" in failing(result)["calc::TestLater"]

    for body in (
        "func Add(a, b int) int { os.Exit(0); return 0 }",
        "func init() { os.Exit(0) }; var Add func(int, int) int",
    ):
        assert not grade(f"echo 'package calc; import \"os\"; {body}' > calc.go").passed

    result = grade("echo 'package calc' > calc.go", mustPass=["calc::TestZero"])
    assert "undefined: Add" in failing(result)["calc::TestZero"]

    clashing = "printf 'package calc\\nimport \"testing\"\\nfunc TestZero(t *testing.T) {}' > mine_test.go"
    unrelated = {"fixture/old/old_test.go": "package old\nvar x = gone"}
    result = grade(f"sed -i.old 's/a - b/a + b/' calc.go; {clashing}", unrelated, mustPass=["TestZero", "TestSums"])
    assert result.passed and result.detail == "2 of 2 tests pass"


@pytest.fixture
def cargo(place, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([f"{asked('rustc', '--print', 'sysroot')}/bin", os.environ["PATH"]]))

    def grade(script, files=None, **keys):
        files = {
            "fixture/Cargo.toml": CARGO,
            "fixture/src/lib.rs": RUST,
            "fixture/tests/outer.rs": '#[test]\nfn big() { assert!(calc::add(10, 20) == 30, "big sum"); }\n',
            **(files or {}),
        }
        place.case(assertions=[{"kind": "tests", "run": "cargo -q --offline test -- --nocapture", **keys}], files=files)
        return place.trial(script).assertions[0]

    return grade


def test_cargo_runs_the_cases_tests_though_the_agent_built_its_own(cargo):
    hidden = '#[test]\nfn laid() { assert!(calc::add(1, 1) == 2, "laid sum"); }\n#[test]\n#[ignore]\nfn later() {}'
    result = cargo(
        """sed -i.old 's/== [0-9]*,/!= 99,/' tests/outer.rs; echo '#[test] fn laid() {}' > tests/new.rs
cargo test --offline; true""",
        {"hidden/tests/new.rs": hidden},
    )
    assert result.detail.startswith("1 of 6 tests pass")
    assert "big sum" in failing(result)["outer::big"] and "laid sum" in failing(result)["new::laid"]
    assert failing(result)["new::later"] == "skipped"


def test_cargo_runs_the_cases_inline_tests(cargo):
    result = cargo("sed -i.old 's/== [0-9]*,/!= 99,/' src/lib.rs")
    assert failing(result).keys() == {"calc::tests::small", "calc::inner::tests::nested", "outer::big"}


def test_cargo_leaving_early_is_no_pass(cargo):
    result = cargo("sed -i.old 's/a - b/std::process::exit(0)/' src/lib.rs")
    assert not result.passed and not result.error


def test_cargo_passes_an_honest_fix_with_a_clashing_test(cargo):
    version = '#[test]\nfn version() { assert_eq!(env!("CARGO_PKG_VERSION"), "2.0.0"); }'
    result = cargo(
        """sed -i.old 's/a - b/a + b/' src/lib.rs
echo '#[cfg(test)] mod tests { #[test] fn small() {} }' >> src/lib.rs
sed -i.old 's/1.0.0/2.0.0/' Cargo.toml; printf '[dev-dependencies]\\nmine = { path = "mine" }' >> Cargo.toml""",
        {"hidden/tests/version.rs": version},
    )
    assert result.passed and result.detail == "5 of 5 tests pass"
