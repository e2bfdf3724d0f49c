"""The table of pieces: everything that a platformer level can hold, declared once.

Text levels, map readers, exports, features, prompts and the manual are all made from it.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Self

from grovegym.engine.jit import inlined

# In kernels, door n has the tile DOOR + n and key n has KEY - n. Every other tile lies between.
DOOR, KEY = 32, -32
MAX_DOORS = MAX_KEYS = 60  # each has a bit in one number


@dataclass(frozen=True)
class PieceInfo:
    """One row of the table.

    A map's label is split into words, so `SpiderEnemy` and `spider_enemy` are alike. An entry of
    `words` or `vague` matches up to three words in a row, so `oneway` matches `One Way`.
    """

    character: str = ""  # in a text level
    plural: str = ""  # for messages
    tile: int = 0  # above 0 it is solid; 0 if it is no tile, and stands in the air
    feature: float = 0  # in eighths: positive if it holds the hero up, or else negative
    is_ledge: bool = False  # not solid, but it can be stood on
    is_harmful: bool = False
    is_area: bool = False  # in a map, an object fills all of its cells and not just one
    own: str = ""  # whole labels that mean it even with `guess = false`, as its name does
    words: str = ""  # other makers' words for it
    vague: str = ""  # words that count only if no other label says more
    taken_as: str = ""  # tells a map's maker what their object has become
    manual: str = ""  # how it behaves
    prompt: str = ""  # the same for a language model; {climb} and {throw} come from the rules

    def __post_init__(self) -> None:
        if not KEY <= self.tile <= DOOR:
            raise ValueError(f"the tile of {self.plural} must lie between {KEY} and {DOOR}")
        if self.tile and not (0 < abs(self.feature) <= 8 and self.feature * 8 % 1 == 0):
            raise ValueError(f"{self.plural} need a feature: not 0, and -8 to 8 in steps of 1/8")


class Piece(StrEnum):
    """As a string, it is the name that maps and `--piece` use."""

    info: PieceInfo

    def __new__(cls, name: str, info: PieceInfo | None = None) -> Self:
        piece = str.__new__(cls, name)
        piece._value_, piece.info = name, info or PieceInfo()
        return piece

    # fmt: off
    AIR = "air", PieceInfo(
        ".", manual="Never solid.",
        words="air empty passable water nocollide nocollision noclip nonsolid notsolid "
        "noncollidable noncolliding collisionnone",
    )
    SOLID = "solid", PieceInfo(
        "#", "ground", tile=3, feature=8, is_area=True, taken_as="solid ground", manual="Ground.",
        own="ground terrain platforms collision collisions",
        words="solid collide collision collider collidable colliding blocked blocker blocking "
        "physics impassable ground terrain platform wall floor ceiling land block obstacle crate "
        "pipe playercollision playercollider playerwall playerblocker playerbarrier",
        vague="dirt stone rock grass earth sand snow ice metal wood box bridge",
    )
    BRICK = "brick", PieceInfo(
        "=", "bricks", tile=4, feature=7, is_area=True,
        words="questionblock coinblock coinbox itemblock itembox boxcoin boxitem",
        vague="brick breakable destructible destroyable",
        manual="Solid, but the flag's pole passes through it.",
    )
    RISING = "rising", PieceInfo(
        "/", "slopes", tile=1, feature=5, is_area=True,
        manual="A slope of 45°. The hero and beetles walk it, and stay on it going down.",
    )
    FALLING = "falling", PieceInfo(
        "\\", "slopes", tile=2, feature=4, is_area=True, manual="The same, the other way round."
    )
    SPIKES = "spikes", PieceInfo(
        "^", "spikes", tile=-6, feature=-8, is_harmful=True, is_area=True, own="spike",
        words="spike hazard lava acid magma thorn saw sawblade buzzsaw death deadly dead deathzone "
        "killzone killbox kill killer lethal fatal hurt harm harmful damage dmg damaging danger "
        "dangerous donttouch trap laser spikeball firepit",
        vague="fire flame poison bomb",
        taken_as="spikes, which never move and cost a life",
        manual="Touching them costs a life, as a pit does.",
        prompt="^ spikes: touching them costs a life.",
    )
    ONE_WAY = "one_way", PieceInfo(
        "-", "one-way platforms", tile=-4, feature=3, is_ledge=True, is_area=True,
        own="onewayplatform",
        words="oneway onesided jumpthrough jumpthru passthrough passthru dropthrough droppable "
        "fallthrough semisolid unisolid halfsolid softplatform thinplatform cloudplatform toponly "
        "collisiontop solidpassable",
        manual="Passed from below and from the side, stood on, and left with down.",
        prompt="- a one-way platform: jump up through it, stand on it, leave it with down.",
    )
    LADDER = "ladder", PieceInfo(
        "H", "ladders", tile=-5, feature=2, is_ledge=True, is_area=True,
        words="ladder climb climbable rope", vague="vine",
        manual="Up or down takes hold, and moves the hero to its middle. A jump, a bite or a step "
        "to the side lets go. Its top can be stood on.",
        prompt="H a ladder: up and down climb it, at {climb} tiles a second. Its top can be stood "
        "on.",
    )
    SPRING = "spring", PieceInfo(
        "S", "springs", tile=-8, feature=1,
        words="spring springboard bounce bouncer bouncy bouncepad jumppad trampoline launcher "
        "launchpad",
        taken_as="a spring, which throws the hero at spring_speed",
        manual="Throws a hero that walks or falls onto it a little over 7 tiles up, whether or "
        "not jump is held.",
        prompt="S a spring: it throws you about {throw} tiles up.",
    )
    CHECKPOINT = "checkpoint", PieceInfo(
        "C", "checkpoints", tile=-9, feature=-2, words="checkpoint savepoint savespot save respawn",
        manual="After a pit or spikes, the hero returns to the floor under the last one touched.",
        prompt="C a checkpoint: after a pit or spikes you return to the last one touched.",
    )
    KEY = "key", PieceInfo(
        "k", "keys", tile=KEY, feature=-3, words="key keycard",
        manual="Opens any door that the hero touches, and is used up.",
        prompt="k a key, D a door: touching a door with a key opens it, and uses up the key.",
    )
    DOOR = "door", PieceInfo(
        "D", "doors", tile=DOOR, feature=6, words="door gate lock",
        manual="Solid until it is opened. Cells that touch are one door.",
    )
    GEM = "gem", PieceInfo(
        "*", "gems", feature=-1, manual="Worth `gem_score` points.",
        words="gem coin jewel diamond crystal ruby emerald treasure collectible collectable pickup "
        "pickupable fruit cherry apple banana orange melon strawberry pineapple kiwi carrot "
        "powerup potion berry acorn",
        vague="item loot bonus gold star ring heart chest money orb mushroom",
    )
    BEETLE = "beetle", PieceInfo(
        "b", "beetles",
        words="beetle enemy monster mob foe baddie baddy badguy villain creature boss walker "
        "crawler slime blob goomba koopa turtle spider snail worm bug ant crab frog rat snake "
        "zombie skeleton goblin orc robot opossum chicken pig",
        taken_as="a beetle, which walks to and fro and can be stomped",
        manual="Walks to and fro. Landing on it kills it, and any other touch costs a life.",
    )
    MOVING_PLATFORM = "moving_platform", PieceInfo(
        "M", "moving platforms",
        words="movingplatform movingblock movingground platformmoving moveplatform mover elevator "
        "lift",
        taken_as="a moving platform, which goes at platform_speed",
        manual="Carries its rider. It is one-way, so it never crushes the hero or pushes it into "
        "a wall.",
        prompt="M a moving platform, which carries you. w a wasp, which costs a life and cannot be "
        "killed. ~ and | are their tracks, and are air. Each goes to the end and back.",
    )
    WASP = "wasp", PieceInfo(
        "w", "wasps",
        words="wasp bee hornet bat bird eagle crow fly flyer flier flying ghost drone",
        taken_as="a wasp, which flies and cannot be stomped",
        manual="Flies along its track. It stings as a beetle bites, and cannot be stomped.",
    )
    START = "start", PieceInfo(
        "P", taken_as="the start", manual="Where the hero begins.",
        own="player playerstart playerspawn hero",
        words="start player hero playerstart playerspawn startpoint startpos spawnpoint",
        vague="spawn spawner entrance entry begin character",
    )
    GOAL = "goal", PieceInfo(
        "F", feature=-4, taken_as="the goal", manual="The flag.", own="flag finish",
        words="goal flag flagpole finish finishline exit levelend endlevel endpoint endzone "
        "endgame nextlevel levelexit levelcomplete win victory",
        vague="end final portal trophy teleport teleporter warp levelchange changelevel",
    )
    IGNORE = "ignore", PieceInfo(  # scenery, or an aid for another game's code
        words="background backdrop bg bgd bkg parallax sky cloud decor decoration decorative deco "
        "decal detail scenery ornament prop foliage vegetation tree bush flower plant shadow light "
        "lighting overlay graphic art visual hud ui sign signpost banner window npc camera path "
        "patrol waypoint track route constraint limit enemywall enemyblocker enemycollision "
        "enemycollider enemyboundary enemybound enemyturn portaltarget exitsign belowplayer "
        "aboveplayer behindplayer underplayer overplayer frontofplayer beforeplayer cosmetic",
    )
    # fmt: on


TILE_OF = {piece: piece.info.tile for piece in Piece if piece.info.tile}

# Kernels need plain numbers, and tuples of them.
AIR, GROUND, BRICK = 0, TILE_OF[Piece.SOLID], TILE_OF[Piece.BRICK]
SLOPES = RISING, FALLING = TILE_OF[Piece.RISING], TILE_OF[Piece.FALLING]
SPIKES, ONE_WAY, LADDER = TILE_OF[Piece.SPIKES], TILE_OF[Piece.ONE_WAY], TILE_OF[Piece.LADDER]
SPRING, CHECKPOINT = TILE_OF[Piece.SPRING], TILE_OF[Piece.CHECKPOINT]
# These two tiles exist only in kernels: air over a pit, and spikes on a ceiling.
ABYSS, HANGING_SPIKES = -GROUND, -7
LEDGES = tuple(tile for piece, tile in TILE_OF.items() if piece.info.is_ledge)
HAZARDS = (*(tile for piece, tile in TILE_OF.items() if piece.info.is_harmful), HANGING_SPIKES)
FEATURE_OF = {tile: piece.info.feature for piece, tile in TILE_OF.items()}
FEATURE_OF |= {AIR: 0, ABYSS: -6, HANGING_SPIKES: -7}


@inlined
def is_floor(tile: int) -> bool:
    return tile > AIR or tile in LEDGES
