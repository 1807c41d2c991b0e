"""Agents and commands get an allow-listed environment."""

import sys

from support import command

from dsh_bench.sandbox.environment import with_python3

SECRETS = {"MYSQL_PWD": "mysql-word", "SSHPASS": "ssh-word", "SENTRY_DSN": "https://sentry-word@example.test/1"}


def test_only_listed_variables_are_inherited(place, monkeypatch):
    for name, value in (SECRETS | {"ODD_NAME": "odd-word", "JAVA_HOME": "/opt/java", "LC_TIME": "C"}).items():
        monkeypatch.setenv(name, value)
    place.case(assertions=[command('test -z "$ODD_NAME" && test -n "$JAVA_HOME"')])
    trial = place.trial("env")
    assert (trial.outcome, "LC_TIME=C" in trial.answer, "-word" in place.stored_text()) == ("pass", True, False)


def test_pass_env_adds_names_and_globs_and_a_secret_only_by_its_name(place, monkeypatch):
    for name, value in (SECRETS | {"MYSQL_HOST": "db", "SENTRY_LEVEL": "info"}).items():
        monkeypatch.setenv(name, value)
    place.write("bench.yaml", {"passEnv": ["MYSQL_*", "SENTRY_*", "SSHPASS"]})
    place.case(assertions=[command('test "$MYSQL_HOST" = db')])
    trial = place.trial("env | grep -E '^(MYSQL|SENTRY|SSH)' | sort")
    assert (trial.outcome, trial.answer) == ("pass", "MYSQL_HOST=db\nSENTRY_LEVEL=info\nSSHPASS=[REDACTED]")


def test_a_key_on_the_command_line_is_not_stored(place):
    words = "--api-key 1-s3cret --api-key /2-s3cret --api-key='a, 3-s3cret' --api-key-url https://4-s3cret@x.test"
    place.case()
    place.run(flags={"command": place.agent('echo "$@" | tee done.txt') + f" {words}"})
    pin = (place.root / place.json("baseline", "demo")["path"]).read_text()
    assert "--api-key-url" in pin and "s3cret" not in pin + place.stored_text()


def test_the_stores_stub_is_not_taken_for_python(place):
    stub = place.write("WindowsApps/python3", "", 0o755)
    real = place.write("bin/python3", "", 0o755)
    assert with_python3(str(real.parent), place.temp) == str(real.parent)
    assert with_python3(str(stub.parent), place.temp).startswith(str(place.temp))
    assert sys.executable in (place.temp / "python3.cmd").read_text()
