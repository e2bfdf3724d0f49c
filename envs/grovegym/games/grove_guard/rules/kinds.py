"""Kinds of tower and of enemy, as users write them and in a few words. Distances are in cells."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from grovegym.games.grove_guard.rules.values import (
    MAX_KINDS,
    MAX_LEVELS,
    MAX_WAVE_SIZE,
    MAX_WAVES,
    PLAIN_ENEMY,
    PLAIN_TOWER,
    Colour,
    Gold,
    Reach,
    Seconds,
    Targeting,
    as_typed,
)
from grovegym.settings import Extra, SettingError, Settings

_SAME_AT_EVERY_LEVEL = {"target", "colour", "upgrades", "branches", "buildable"}
# An agent sees all of these traits if any kind has one. It sees each other one only where that
# is used, so a new trait leaves the observations of other rules as they are.
COMMON_TRAITS = {
    *("poisons", "chains", "air only", "ground only", "pierces armour", "boosts damage"),
    *("boosts rate", "branches", "flies", "regenerates", "heals", "splits", "resists slow"),
    "resists poison",
}

DamageType = Annotated[str, Field(max_length=40)]


class TowerRules(Settings):
    cost: Gold = Field(description="Gold.")
    range: float = Field(gt=0, le=200, description="Cells.")
    rate: float = Field(ge=0.01, le=60, description="Shots a second.")
    damage: float = Field(ge=0, le=1e9, description="Per hit.")
    splash: Reach = Field(0, description="The blast's radius in cells; 0 for none.")
    slow: Seconds = Field(0, description="Seconds for which a hit slows; 0 for none.")
    target: Targeting = Field("first", description="first, last, strongest or closest, when new.")
    colour: Colour = Field(
        PLAIN_TOWER, description="Only for drawing. If left out, each kind gets its own."
    )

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
    damage_type: Extra[DamageType] = Field(
        "", description="Any word, for the enemies' damage_taken. Its poison is of that type too."
    )
    stun: Extra[Seconds] = Field(0, description="Seconds for which a hit stops an enemy.")
    min_range: Extra[Reach] = Field(0, description="Cells within which it cannot aim.")
    slow_factor: Extra[float | None] = Field(
        None, ge=0.01, le=1, description="In place of the game's slow_factor."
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

    @field_validator("damage_type")
    @classmethod
    def _in_any_letter_case(cls, word: str) -> str:
        return _damage_type(word)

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
        is_unarmed = self.is_support and not (self.damage or self.slow or self.poison or self.stun)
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
            "stuns": self.stun,
            "minimum range": self.min_range,
            "own slow": (self.slow_factor or 0) if self.slow else 0,
        }


class EnemyRules(Settings):
    hp: float = Field(ge=1e-6, le=1e12, description="Health in wave 1.")
    speed: float = Field(ge=0.01, le=60, description="Cells a second.")
    reward: Gold = Field(description="Gold for a kill.")
    lives: int = Field(ge=0, le=10**9, description="Lives lost if it gets through.")
    armour: float = Field(0, ge=0, le=1e9, description="Taken off each hit, down to no damage.")
    gap: Seconds = Field(0.75, description="Seconds until the next enemy enters.")
    every: int = Field(
        0,
        ge=0,
        le=MAX_WAVE_SIZE,
        description="The formula makes each nth enemy this kind; "
        "the largest n wins, and equals take turns; 0 never.",
    )
    first_wave: int = Field(1, ge=1, le=MAX_WAVES, description="The formula uses it from here.")
    radius: float = Field(0.3, gt=0, le=2, description="Cells. Only for drawing.")
    colour: Colour = Field(
        PLAIN_ENEMY, description="Only for drawing. If left out, each kind gets its own."
    )

    flying: Extra[bool] = Field(False, description="It flies straight from entrance to exit.")
    regeneration: Extra[float] = Field(
        0, ge=0, le=1, description="The share of its full health that it regains a second."
    )
    heals: Extra[float] = Field(
        0, ge=0, le=1e12, description="Health a second for each other enemy near it, in wave 1."
    )
    heal_range: Extra[Reach] = Field(1.5, description="Cells.")
    splits_into: Extra[str] = Field("", description='What it leaves when it dies, or "".')
    split_count: Extra[int] = Field(2, ge=0, le=100, description="How many of those.")
    immune_to_slow: Extra[bool] = Field(False, description="Whether hits never slow it.")
    immune_to_poison: Extra[bool] = Field(False, description="Whether hits never poison it.")
    immune_to_stun: Extra[bool] = Field(False, description="Whether hits never stun it.")
    damage_taken: Extra[dict[DamageType, Annotated[float, Field(ge=0, le=1000)]]] = Field(
        {}, description="A factor for each damage_type, after armour: {magic = 0.5}"
    )

    @field_validator("damage_taken")
    @classmethod
    def _in_any_letter_case(cls, factors: dict[str, float]) -> dict[str, float]:
        if "" in (typed := {_damage_type(word): factor for word, factor in factors.items()}):
            raise ValueError("a type of damage needs a name")
        return typed

    def takes(self, damage_type: str) -> float:
        """The factor on damage of that type."""
        return self.damage_taken.get(damage_type, 1.0)

    @property
    def children(self) -> int:
        return self.split_count if self.splits_into else 0

    def traits(self) -> dict[str, float]:
        """What it does that the tutorial's enemies cannot, by the words for it. 0 if it doesn't."""
        return {
            "flies": self.flying,
            "regenerates": self.regeneration,
            "heals": self.heals,
            "splits": self.children,
            "resists slow": self.immune_to_slow,
            "resists poison": self.immune_to_poison,
            "resists stun": self.immune_to_stun,
        }


def _damage_type(word: str) -> str:
    if not (typed := as_typed(unicodedata.normalize("NFKC", word))).isprintable():
        raise ValueError(f"should be a word, got {word!r}")
    return typed


def family(enemies: Mapping[str, EnemyRules], name: str) -> Counter[str]:
    """One enemy and all that it splits into, by kind. Refuses splitting that never ends."""
    members, count = Counter({name: 1}), 1
    while enemies[name].children:
        count *= enemies[name].children
        parent, name = name, enemies[name].splits_into
        if name in members:
            line = " splits into ".join([*members, name])
            raise SettingError(f"enemies.{parent}.splits_into", f"splitting never ends: {line}")
        members[name] = count
    return members


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def trait_words(kind: TowerRules | EnemyRules) -> list[str]:
    words = [trait for trait, amount in kind.traits().items() if amount]
    if isinstance(kind, TowerRules):
        return [f"{kind.damage_type} damage", *words] if kind.damage_type else words
    return words + [f"takes {n:.0%} {word}" for word, n in kind.damage_taken.items() if n != 1]


def tower_words(tower: TowerRules) -> str:
    words = [trait for trait in trait_words(tower) if trait not in ("branches", "own slow")]
    strength = f" to {tower.slow_factor:.0%}" if tower.slow_factor else ""
    if tower.splash:
        words.append(f"slows an area{strength}" if tower.slow else "area damage")
    elif tower.slow:
        words.append(f"slows enemies{strength}")
    return ", ".join(words) or ("fast shots" if tower.rate >= 2 else "single shots")
