"""A kind of enemy, as users write it. Distances are in cells."""

from collections import Counter
from collections.abc import Mapping

from pydantic import Field

from grovegym.games.grove_guard.colours import PLAIN_ENEMY
from grovegym.games.grove_guard.rule_types import (
    MAX_WAVE_SIZE,
    MAX_WAVES,
    Colour,
    Gold,
    Reach,
    Seconds,
)
from grovegym.settings import Extra, SettingError, Settings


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
    colour: Colour = Field(PLAIN_ENEMY, description="Only for drawing.")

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
        }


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
