// The keyboard and gamepads, under the names that the games declare.

const KEY_NAMES = new Map([
  [" ", "space"],
  ["enter", "return"],
]);
const PAD_BUTTONS = "a b x y lb rb lt rt back start ls rs up down left right".split(" ");
const DEAD_ZONE = 0.4; // of a stick's travel

/** @param {KeyboardEvent} event */
function nameOf({ code, key }) {
  // WASD and the digits go by position, and so do all letters on a keyboard that is not Latin.
  const placed = code.match(/^(?:Key|Digit)(.)$/)?.[1].toLowerCase();
  if (placed && (/[wasd\d]/.test(placed) || !/^[a-z]$/i.test(key))) return placed;
  const name = key.toLowerCase().replace("arrow", "");
  return KEY_NAMES.get(name) ?? name;
}

function padsDown() {
  const names = [];
  try {
    for (const pad of navigator.getGamepads()) {
      if (!pad) continue;
      const [x, y] = pad.axes;
      names.push(...PAD_BUTTONS.filter((_, index) => pad.buttons[index]?.pressed));
      if (Math.abs(x) > DEAD_ZONE) names.push(x < 0 ? "left" : "right");
      if (Math.abs(y) > DEAD_ZONE) names.push(y < 0 ? "up" : "down");
    }
  } catch {
    // The page around an iframe may forbid gamepads.
  }
  return new Set(names.map((name) => `pad ${name}`));
}

export class Devices {
  /** @type {Map<string, string>} The names of those that are down, by their place. */
  #keys = new Map();
  /** @type {Set<string>} */
  #pads = new Set();
  #onPress;

  /** @param {(name: string, event?: KeyboardEvent) => boolean} onPress True if it has a meaning. */
  constructor(onPress) {
    this.#onPress = onPress;
    /** @type {Set<string>} Those whose repeats must not scroll the page either. */
    const taken = new Set();
    addEventListener("keydown", (event) => {
      if (!event.key || event.ctrlKey || event.metaKey || event.altKey) return;
      const [name, place] = [nameOf(event), event.code || event.key];
      this.#keys.set(place, name);
      if (!event.repeat) taken[onPress(name, event) ? "add" : "delete"](place);
      if (taken.has(place)) event.preventDefault();
    });
    addEventListener("keyup", (event) => this.#keys.delete(event.code || event.key));
    addEventListener("blur", () => {
      this.#keys.clear();
      onPress("blur");
    });
  }

  /** Gamepads send no events, so call this on every frame. Returns all that is down. */
  poll() {
    const before = this.#pads;
    this.#pads = padsDown();
    for (const name of this.#pads) if (!before.has(name)) this.#onPress(name);
    return new Set([...this.#keys.values(), ...this.#pads]);
  }
}
