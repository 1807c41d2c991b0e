"""The command line. Each command imports what it needs when it runs, which keeps `--help` quick."""


def main() -> None:
    from dsh_bench.cli.app import app
    from dsh_bench.cli.edge import guarded

    with guarded():
        app(prog_name="bench")
