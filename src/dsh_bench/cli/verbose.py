"""`--verbose`: the engine's log on stderr, redacted."""

import logging

from dsh_bench.reports.blocks import literal
from dsh_bench.settings.secrets import error_redactor


class _Redacting(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("[%(relativeCreated)6.0f ms] %(message)s")
        self._redact = error_redactor().for_configuration()

    def format(self, record: logging.LogRecord) -> str:
        return literal(self._redact(super().format(record))).rstrip()


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Redacting())
    logger = logging.getLogger("dsh_bench")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.DEBUG)
