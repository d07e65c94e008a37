"""The schema of a scenario file: items, recipes, hazards, calendar and text templates."""

from functools import cache
from importlib.resources import files
from typing import Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, model_validator

ItemCounts = dict[str, int]


class ConfigModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class TerrainConfig(ConfigModel):
    radius: int
    sight: int
    close: int
    hearing: int
    cry: int
    walk: int
    run: int


class BodyConfig(ConfigModel):
    start: dict[str, int]
    hunger: float
    warming: float
    starving: float
    freezing: float
    mending: float
    looks_starved: int
    looks_wounded: int
    damage: int


class ItemConfig(ConfigModel):
    food: int = 0
    heals: int = 0
    fuel: int = 0
    damage: int = 0
    warmth: float = 0
    # Holding this item doubles the gathering yield of the named item.
    doubles: str = ""
    flare: bool = False


class SupplyConfig(ConfigModel):
    item: str
    wreck: float
    chest_item: str
    chests: float
    crate: float
    crate_extras: ItemCounts


class SourceConfig(ConfigModel):
    item: str
    places: int
    within: tuple[int, int]
    holds: int = 0
    # Each unit appears at one of these times, in seconds.
    ripens: tuple[int, ...] = (0,)


class BuildingConfig(ConfigModel):
    at: tuple[int, int]
    needs: ItemCounts = {}
    # If true, the building has an effect only while it is burning.
    burns: bool = False
    warmth: float = 0
    range: int = 0
    roof: bool = False
    beacon: bool = False


class WeatherConfig(ConfigModel):
    warmth: float = 0
    sight: int | None = None
    burn: int = 1
    wolves: int = 0
    falling_trees: int = 0


class CalendarEntry(ConfigModel):
    spell: str
    at: int
    lasts: int


class WolfConfig(ConfigModel):
    health: int
    speed: int
    scent: int
    damage: int
    bites_every: int
    fire_keeps_off: int


class PinningConfig(ConfigModel):
    hurts: float
    lasts: int
    effort: int


class PlaneConfig(ConfigModel):
    arrives: int
    stays: int
    spots_within: int
    bonus: int

    @property
    def departure_seconds(self) -> int:
        return self.arrives + self.stays


class TextTemplates(ConfigModel):
    facts: str
    prompts: dict[str, str]
    why: str
    tools: dict[str, dict[str, str]]
    news: dict[str, str]
    speech: dict[str, str]
    alerts: dict[str, str]
    results: dict[str, str]
    view: dict[str, Any]


class Scenario(ConfigModel):
    name: str
    survivors: list[str]
    roles: dict[str, ItemCounts]
    land: TerrainConfig
    body: BodyConfig
    items: dict[str, ItemConfig]
    stores: SupplyConfig
    sources: dict[str, SourceConfig]
    buildings: dict[str, BuildingConfig]
    recipes: dict[str, ItemCounts]
    spells: dict[str, WeatherConfig]
    calendar: list[CalendarEntry]
    jitter: int
    wolves: WolfConfig
    pinning: PinningConfig
    plane: PlaneConfig
    wording: TextTemplates

    @model_validator(mode="after")
    def _validate_references(self) -> Self:
        item_groups = [*self.roles.values(), *self.recipes.values(), self.stores.crate_extras]
        item_groups += [building.needs for building in self.buildings.values()]
        referenced = {self.stores.item, self.stores.chest_item, *self.recipes}
        referenced.update(source.item for source in self.sources.values())
        referenced.update(*item_groups)
        if missing := (referenced - set(self.items)) | (
            {entry.spell for entry in self.calendar} - set(self.spells)
        ):
            raise ValueError(f"used but not defined: {', '.join(sorted(missing))}")
        return self


@cache
def load_scenario(name: str = "forest") -> Scenario:
    text = files("enders_clearing").joinpath("data", f"{name}.yaml").read_text(encoding="utf-8")
    return Scenario.model_validate(yaml.safe_load(text))
