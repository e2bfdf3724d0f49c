"""Leaf Leap's rules as users write them."""

from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from grovegym.platformer.options import MAX_DIFFICULTY, MapRules
from grovegym.settings import Extra, Idle

# 30 px a tick. A body that moved a whole tile in one tick could pass through it.
Speed = Annotated[float, Field(gt=0, le=3600)]
Push = Annotated[float, Field(ge=0, le=3600)]
Acceleration = Annotated[float, Field(gt=0, le=1e6)]
Seconds = Annotated[float, Field(ge=0, le=3600)]
Share = Annotated[float, Field(ge=0, le=1)]
Points = Annotated[int, Field(ge=0, le=10**6)]
Lives = Annotated[int, Field(ge=1, le=10**6)]

MAX_BEETLE_SPEED = 1200  # px/s; a faster beetle could step off its platform before it turns
Pace = Annotated[float, Field(ge=0, le=MAX_BEETLE_SPEED)]

_GENERATOR_RULES = (
    "base_length length_per_level widest_pit pit_chance pit_chance_per_level max_pit_chance "
    "ledge_chance beetle_chance beetle_chance_per_level max_beetle_chance"
)
# The rules that count only in a level with one of these pieces.
_PIECE_RULES = {
    ("gems",): "gem_score gems_needed",
    ("beetles",): "beetle_speed beetle_speed_per_level stomp_bounce stomp_score",
    ("beetles", "wasps"): "hurt_invulnerability knock_back_speed knock_up_speed",
    ("ladders",): "climb_speed",
    ("springs",): "spring_speed",
    ("moving platforms",): "platform_speed",
    ("wasps",): "wasp_speed",
}


class LeafLeapRules(MapRules):
    gravity: float = Field(ge=1, le=1e6, description="px/s². A tile is 32 px.")
    run_speed: float = Field(ge=1, le=3600, description="Top running speed, px/s.")
    ground_acceleration: Acceleration = Field(description="px/s² while running.")
    air_acceleration: float = Field(ge=0, le=1e6, description="px/s² while in the air.")
    friction: float = Field(ge=0, le=1e6, description="px/s² of braking when no key is held.")
    jump_speed: Speed = Field(description="Take-off speed, px/s.")
    short_hop: Share = Field(description="The share of jump_speed left once jump is released.")
    max_fall_speed: Speed = Field(description="px/s.")
    coyote_time: float = Field(
        ge=0, le=10, description="Seconds after leaving an edge in which a jump still works."
    )
    jump_buffer: float = Field(
        ge=0, le=10, description="Seconds for which an early press waits for the ground."
    )

    start_lives: Lives = Field(description="Lives at the start.")
    max_lives: Lives = Field(description="A flag adds a life only below this many.")
    start_invulnerability: Seconds = Field(description="Safe seconds at the start of a level.")
    respawn_invulnerability: Seconds = Field(description="Safe seconds after a fall into a pit.")
    hurt_invulnerability: Seconds = Field(description="Safe seconds after a beetle's bite.")
    knock_back_speed: Push = Field(description="Sideways speed after a bite, px/s.")
    knock_up_speed: Push = Field(description="Upward speed after a bite, px/s.")

    beetle_speed: Pace = Field(description="px/s at level 0.")
    beetle_speed_per_level: Push = Field(
        description=f"px/s more at each level, up to {MAX_BEETLE_SPEED} in all."
    )
    stomp_bounce: Share = Field(description="The bounce off a beetle, as a share of jump_speed.")

    gem_score: Points = Field(description="Points for a gem.")
    stomp_score: Points = Field(description="Points for a beetle.")
    flag_score: Points = Field(description="Points for the flag, times the level's number.")

    base_length: int = Field(ge=30, le=1000, description="Generated levels: tiles at level 0.")
    length_per_level: int = Field(ge=0, le=30, description="Tiles more at each level.")
    widest_pit: int = Field(
        ge=2, le=12, description="Tiles. Pits start at 2, and widen by one every other level."
    )
    pit_chance: Share = Field(description="The chance of a pit before a platform, at level 0.")
    pit_chance_per_level: Share = Field(description="Added to that chance at each level.")
    max_pit_chance: Share = Field(description="Where that chance stops growing.")
    ledge_chance: Share = Field(description="The chance of a brick ledge over a long platform.")
    beetle_chance: Share = Field(description="The chance of a beetle on a platform, at level 0.")
    beetle_chance_per_level: Share = Field(description="Added to that chance at each level.")
    max_beetle_chance: Share = Field(description="Where that chance stops growing.")
    campaign_levels: int = Field(ge=1, le=MAX_DIFFICULTY, description="The campaign's last level.")

    finish: Extra[Literal["pole", "line"]] = Field(
        "pole", description="pole: touch the flag's pole. line: pass its column, at any height."
    )
    gems_needed: Extra[Points | Literal["all"]] = Field(
        0,
        description='A number or "all". The flag counts only after that many. In a level with no '
        "flag, the last of them wins.",
    )
    air_jumps: Extra[int] = Field(0, ge=0, le=1000, description="Further jumps before landing.")
    wall_jump: Extra[bool] = Field(
        False, description="The hero slides down a wall that it presses against, and jumps off it."
    )
    wall_slide_speed: Extra[Speed] = Field(100, description="Down such a wall, px/s.")
    fall_gravity: Extra[float] = Field(
        1, ge=0.05, le=20, description="Multiplies the hero's gravity on the way down."
    )
    extended: Extra[bool] = Field(
        False, description="Adds up, down and a wider view. A level with any piece sets it."
    )
    climb_speed: Extra[float] = Field(
        120, ge=1, le=MAX_BEETLE_SPEED, description="On ladders, px/s."
    )
    spring_speed: Extra[Speed] = Field(980, description="Take-off speed from a spring, px/s.")
    platform_speed: Extra[Pace] = Field(64, description="Of moving platforms, px/s.")
    wasp_speed: Extra[Pace] = Field(80, description="px/s.")

    @field_validator("gems_needed", mode="wrap")
    @classmethod
    def _number_or_all(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        try:
            return validate(value.strip().lower() if isinstance(value, str) else value)
        except ValidationError:
            raise ValueError(f'should be a number of gems or "all", got {value!r:.60}') from None

    def idle_rules(self, game: Any = None) -> dict[str, Idle]:
        if game is None:
            return {}
        reasons = {}
        if not game.campaign:
            reasons["campaign_levels"] = "this is not the campaign"
        if game.level or game.makes_mazes:
            reasons[_GENERATOR_RULES] = "it is for leaf-leap's generated levels"
        if not (game.level and game.level.flag):
            reasons["finish"] = "it is for the flag of a level from a file"
        if game.tests_memory:
            reasons["start_lives"] = "the option memory gives one life"
        if not self.wall_jump:
            reasons["wall_slide_speed"] = "wall_jump is off"
        if game.level or not self.extended:  # an extended env may be given any level later
            present = game.level.contents() if game.level else ("gems", "beetles")
            for pieces, keys in _PIECE_RULES.items():
                if not any(piece in present for piece in pieces):
                    reasons[keys] = f"the level has no {' or '.join(pieces)}"
        own = {key: Idle(reason) for keys, reason in reasons.items() for key in keys.split()}
        return super().idle_rules(game) | own
