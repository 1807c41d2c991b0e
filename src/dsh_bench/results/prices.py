"""Defines what tokens cost."""

from typing import Annotated

from pydantic import Field

from dsh_bench.documents.schema import Document
from dsh_bench.results.trace import Usage

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Price(Document):
    """US dollars for a million tokens."""

    cache_hit: Dollars
    cache_miss: Dollars
    output: Dollars

    def of(self, usage: Usage) -> float:
        missed = usage.input_tokens + usage.cache_write_tokens
        total = usage.cache_read_tokens * self.cache_hit + missed * self.cache_miss + usage.output_tokens * self.output
        return round(total / 1e6, 8)


# DeepSeek's peak prices of November 2026. Off-peak is half, so a budget errs on the safe side.
_FLASH = Price.model_construct(cache_hit=0.006, cache_miss=0.30, output=1.20)
DEEPSEEK_PRICES = {
    "deepseek-flash": _FLASH,
    "deepseek-v4-flash": _FLASH,
    "deepseek-v4-pro": Price.model_construct(cache_hit=0.044, cache_miss=1.32, output=3.96),
}
