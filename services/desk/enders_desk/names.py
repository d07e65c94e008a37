"""Generates fictional people, companies and numbers, without repeats in a case."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from random import Random

from enders_desk.wording import load_shared_wording

# The North American Numbering Plan assigns no area code whose middle digit is 9, so these numbers reach
# nobody and imply no time zone.
_AREA_CODES = [code for code in range(200, 1000) if code // 10 % 10 == 9]
_EXCHANGES = [code for code in range(200, 1000) if code % 100 != 11 and code != 555]


@cache
def get_name_pool(name: str, held_out: bool) -> list[str]:
    """Every third name is reserved for held-out families, so that it never appears in training data."""
    return [
        item for index, item in enumerate(load_shared_wording("names")[name]) if (index % 3 == 0) == held_out
    ]


def list_held_out_names() -> Iterator[str]:
    people = product(get_name_pool("given", held_out=True), get_name_pool("family", held_out=True))
    firms = product(get_name_pool("firm", held_out=True), [*load_shared_wording("names")["trade"], "Bank"])
    return map(" ".join, (*people, *firms))


class NameGenerator:
    def __init__(self, rng: Random, held_out: bool, parent: NameGenerator | None = None) -> None:
        """No name that `parent` has generated is repeated."""
        self._rng, self._held_out = rng, held_out
        self._used: set[object] = set(parent._used) if parent else set()

    def generate_person(self) -> str:
        return f"{self._draw_name('given')} {self._draw_name('family')}"

    def generate_company(self) -> str:
        return f"{self._draw_name('firm')} {self._rng.choice(load_shared_wording('names')['trade'])}"

    def generate_phone(self) -> str:
        area_code, exchange = self._rng.choice(_AREA_CODES), self._rng.choice(_EXCHANGES)
        return f"{area_code}-{exchange}-{self._draw_unused(range(1000, 10000))}"

    def generate_bank_account(self) -> str:
        return f"{self._draw_name('firm')} Bank ending {self._draw_unused(range(1000, 10000))}"

    def generate_eastern_city(self) -> str:
        return str(self._rng.choice(load_shared_wording("names")["eastern_city"]))

    def _draw_name(self, kind: str) -> object:
        return self._draw_unused(get_name_pool(kind, self._held_out))

    def _draw_unused(self, choices: Sequence[object]) -> object:
        # Limit the attempts, so that an exhausted pool produces a repeat instead of an infinite loop.
        for _ in range(50):
            if (value := self._rng.choice(choices)) not in self._used:
                break
        self._used.add(value)
        return value
