"""The cache of the runtime's native modules."""

from dsh_bench.agents.dsh.native_cache import native_cache


def test_a_native_cache_that_lost_a_file_is_filled_again(place, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(place.base / "cache"))
    fills = []

    def fill(folder):
        (folder / "pkg/module").mkdir(parents=True)
        fills.append((folder / "pkg/module/system.node").write_text("code"))
        return True

    module = native_cache("1.0", fill) / "pkg/module/system.node"
    assert native_cache("1.0", fill) and len(fills) == 1
    module.unlink()
    assert native_cache("1.0", fill) and module.is_file()
