"""Chinese and English."""

import os
import re
import runpy

import polib
from support import REPOSITORY

CHINESE = re.compile("[\u4e00-\u9fff]")


def test_every_message_is_translated_with_the_same_fields():
    messages = runpy.run_path(str(REPOSITORY / "scripts/translations.py"))["messages"]()
    catalogue = {entry.msgid: entry.msgstr for entry in polib.pofile(str(REPOSITORY / "src/dsh_bench/locales/zh.po"))}
    assert len(messages) > 100
    assert [message for message in messages if not catalogue.get(message)] == []
    assert catalogue.keys() == set(messages)
    fields = re.compile(r"\{\w+(?::\.\d+f)?\}")
    assert [text for text in messages if set(fields.findall(text)) != set(fields.findall(catalogue[text]))] == []


def test_the_flag_outranks_the_setting_which_outranks_the_locale(place, bench_process):
    def is_chinese(*words, locale="C.UTF-8"):
        return bool(CHINESE.search(place.process(*words, env=os.environ | {"LANG": locale}).stdout))

    assert not is_chinese("suites")
    assert is_chinese("suites", locale="zh_CN.UTF-8")
    assert is_chinese("run", "--help", "--lang=zh")
    place.write("bench.yaml", "language: zh")
    assert is_chinese("suites")
    assert not is_chinese("--lang", "en", "suites", locale="zh_CN.UTF-8")


def test_reports_follow_the_language_and_json_does_not(place):
    place.write("bench.yaml", "language: zh")
    place.case()
    for script in ("touch done.txt", "true"):
        place.bench("run", "demo", "--agent-cmd", place.agent(script))
    newest = place.project.store.paths()[0]
    assert CHINESE.search(newest.with_suffix(".md").read_text())
    assert CHINESE.search(place.bench("compare", "demo", "--confirm").stdout)
    assert not CHINESE.search(newest.read_text())
    assert not CHINESE.search(str(place.json("compare", "demo", "--lang", "zh", exit_code=1)))
