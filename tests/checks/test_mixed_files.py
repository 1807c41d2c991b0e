"""Telling the tests in a file from its product."""

import json
import tomllib

import pytest

from dsh_bench.checks.mixed_files import split, with_tests_of

PRODUCT = """//! About the crate.
#![allow(unused)]
const TEXT: &str = r#"
#[cfg(test)]
mod quoted { "}
"#;
/* /* inner */
#[test] fn commented() { */
fn first<'a>(x: &'a str) -> [char; 3] { ['{', '"', '\\''] }
#[cfg(not(test))]
fn real() {}
#[cfg(any(test, unix))]
pub mod either { pub fn f() {} }"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "tests",
    [
        "#[cfg(test)] use a::{b};",
        "#[cfg(test)]\nmod x;",
        '/// Why.\n#[allow(\n  dead_code,\n)]\n#[cfg(test)]\n#[path = "a]"]\npub mod x { const S: &str = "}\\""; }',
        '#[cfg(all(feature = "std", test))]\nmod tests { mod deeper { #[test] fn a() {} } }',
        '#[tokio::test(flavor = "multi_thread")]\nasync fn a() { let _ = br##"}"#"##; }',
        "#[cfg(test)]\nconst N: u8 = if true { 1 } else { 2 };",
    ],
)
def test_awkward_rust(tests, newline):
    text = f"{PRODUCT}\n{tests}\nfn last() {{}}\n".replace("\n", newline)
    assert split("lib.rs", text) == (f"{PRODUCT}\nfn last() {{}}\n".replace("\n", newline), f"{tests}\n")


def test_rust_tests_return_to_their_module():
    case = "#![no_std]\n#[cfg(test)] extern crate std;\nmod a { fn old() {} mod b { #[test] fn t() { hard() } } }"
    agents = "#![no_std]\nmod a { fn new() {} mod b { #[test] fn t() {} } }\nmod c { #[test] fn mine() {} }"
    grafted = " ".join(with_tests_of("lib.rs", agents, case).split())
    assert grafted == (
        "#![no_std] mod a { fn new() {} mod b { #[test] fn t() { hard() } } } mod c { } #[cfg(test)] extern crate std;"
    )


def test_a_platforms_dependencies_are_the_products():
    agents = "[dev-dependencies]\nmine = '1'\n[target.'cfg(unix)'.dependencies]\nlibc = '1'\n"
    assert tomllib.loads(with_tests_of("Cargo.toml", agents, "[dev-dependencies]\nrand = '1'")) == {
        "dev-dependencies": {"rand": "1"},
        "target": {"cfg(unix)": {"dependencies": {"libc": "1"}}},
    }


def test_jests_settings_keep_their_order_and_a_broken_manifest_stays_broken():
    case = json.dumps({"jest": {"moduleNameMapper": {"z": "first", "a": "second"}}})
    assert list(json.loads(with_tests_of("package.json", '{"name": "a"}', case))["jest"]["moduleNameMapper"]) == [
        "z",
        "a",
    ]
    assert with_tests_of("package.json", "{oops", case) == "{oops"
