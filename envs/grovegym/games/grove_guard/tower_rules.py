"""A kind of tower, as users write it. Distances are in cells."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, model_validator

from grovegym.games.grove_guard.colours import PLAIN_TOWER
from grovegym.games.grove_guard.rule_types import (
    MAX_KINDS,
    MAX_LEVELS,
    Colour,
    Gold,
    Reach,
    Seconds,
    Targeting,
)
from grovegym.settings import Extra, SettingError, Settings

_SAME_AT_EVERY_LEVEL = {"target", "colour", "upgrades", "branches", "buildable"}


class TowerRules(Settings):
    cost: Gold = Field(description="Gold.")
    range: float = Field(gt=0, le=200, description="Cells.")
    rate: float = Field(ge=0.01, le=60, description="Shots a second.")
    damage: float = Field(ge=0, le=1e9, description="Per hit.")
    splash: Reach = Field(0, description="The blast's radius in cells; 0 for none.")
    slow: Seconds = Field(0, description="Seconds for which a hit slows; 0 for none.")
    target: Targeting = Field("first", description="first, last, strongest or closest, when new.")
    colour: Colour = Field(PLAIN_TOWER, description="Only for drawing.")

    poison: Extra[float] = Field(
        0, ge=0, le=1e9, description="Damage a second after a hit, whatever the armour."
    )
    poison_time: Extra[Seconds] = Field(3, description="Seconds for which the poison lasts.")
    chain: Extra[int] = Field(0, ge=0, le=100, description="Further enemies that a hit jumps to.")
    chain_range: Extra[Reach] = Field(1.5, description="Cells that a jump can cross.")
    chain_falloff: Extra[float] = Field(
        0.7, ge=0, le=2, description="Each jump multiplies the damage by this."
    )
    hits_air: Extra[bool] = Field(True, description="Whether it can hit flying enemies.")
    hits_ground: Extra[bool] = Field(True, description="Whether it can hit the others.")
    ignores_armour: Extra[bool] = Field(False, description="Whether its hits pass through armour.")
    boost_damage: Extra[float] = Field(
        0, ge=0, le=100, description="Towers in its range do this share more damage and poison."
    )
    boost_rate: Extra[float] = Field(
        0, ge=0, le=100, description="Towers in its range fire this share faster."
    )
    upgrades: Extra[tuple[dict[str, Any], ...] | None] = Field(
        None,
        max_length=MAX_LEVELS - 1,
        description="Its own levels, in place of the formula's: [{cost = 60, damage = 9}]",
    )
    branches: Extra[tuple[str, ...]] = Field(
        (), max_length=MAX_KINDS, description="The towers that it can become at its top level."
    )
    buildable: Extra[bool] = Field(True, description="If false, only a branch can lead to it.")

    @model_validator(mode="before")
    @classmethod
    def _support_needs_no_gun(cls, values: Any) -> Any:
        if isinstance(values, Mapping) and {"boost_damage", "boost_rate"} & set(values):
            return values if "damage" in values else {"damage": 0, "rate": 1, **values}
        return values

    @model_validator(mode="after")
    def _upgrades_are_towers_too(self) -> Self:
        checked = []
        for place, upgrade in enumerate(self.upgrades or ()):
            try:
                for key in sorted(_SAME_AT_EVERY_LEVEL & set(upgrade)):
                    raise SettingError(key, "an upgrade cannot change this; use a branch")
                level = self.checked(self.model_dump(exclude={"upgrades"}) | upgrade)
                if "cost" not in upgrade:
                    raise SettingError("cost", "this key is required")
            except SettingError as error:
                raise SettingError(f"upgrades.{place}.{error.key}", error.reason) from None
            checked.append({key: getattr(level, key) for key in upgrade})
        return self.model_copy(update={"upgrades": tuple(checked)}) if checked else self

    @property
    def is_support(self) -> bool:
        return self.boost_damage > 0 or self.boost_rate > 0

    @property
    def fires(self) -> bool:
        is_unarmed = self.is_support and not (self.damage or self.slow or self.poison)
        return (self.hits_air or self.hits_ground) and not is_unarmed

    def traits(self) -> dict[str, float]:
        """What it does that the tutorial's towers cannot, by the words for it. 0 if it doesn't."""
        return {
            "poisons": self.poison * self.poison_time,
            "chains": self.chain,
            "air only": self.hits_air and not self.hits_ground,
            "ground only": self.hits_ground and not self.hits_air,
            "pierces armour": self.ignores_armour,
            "boosts damage": self.boost_damage,
            "boosts rate": self.boost_rate,
            "branches": len(self.branches),
        }
