"""All that the trials of one suite on one target share."""

from dataclasses import dataclass

from dsh_bench.agents.base import Agent
from dsh_bench.cases.model import Case, Suite
from dsh_bench.judge.asking import Judge
from dsh_bench.redaction import Redactor
from dsh_bench.results.prices import Price
from dsh_bench.results.trace import Usage
from dsh_bench.sandbox.confinement import Confinement


@dataclass(frozen=True)
class Lane:
    suite: Suite
    agent: Agent
    confinement: Confinement
    redact: Redactor
    price: Price | None
    file_limit: int
    keep: bool
    judge: Judge | None
    reviews_wanted: bool

    def timeout_s(self, case: Case) -> float:
        setup = self.agent.setup
        return setup.timeout_seconds or case.timeout_s or setup.default_timeout_seconds or 300

    def cost_usd(self, usage: Usage | None) -> float | None:
        return self.price.of(usage) if self.price and usage else None
