// Turns keys, the mouse and fingers into actions, by a game's declaration.

import { NO_ACTION } from "./readout.js";

/** @import { Hud } from "./hud.js" */

const SMALLEST_SURE_CELL = 24; // CSS pixels; on a smaller one, a finger's first tap only points

export class Controls {
  /** @type {number[]} */
  #commands = [];
  /** The bits of buttons pressed since the last step, which may be up again. */
  #tapped = 0;
  /** @type {Map<number, number>} The bit that each finger holds. */
  #fingers = new Map();
  #lastTap = "";
  #byTouch = false;
  #hud;

  /** @param {Hud} hud */
  constructor(hud) {
    this.#hud = hud;
    hud.call("read", hud.declared.start_of_play);
  }

  /**
   * True if the key has a meaning.
   * @param {string} name
   */
  press(name) {
    const hud = this.#hud;
    const buttons = hud.declared.buttons.filter(({ keys }) => keys.includes(name));
    const button = buttons.find(({ holds, when }) => !holds && hud.holds(when));
    if (button) this.#command({ pressed: button.code });
    this.#tapped |= this.#bitsOf(new Set([name]));
    return buttons.length > 0;
  }

  /** @param {MouseEvent} event Of a pointer, a click or a right click. */
  point(event) {
    const hud = this.#hud;
    const under = document.elementFromPoint(event.clientX, event.clientY);
    const button = hud.buttonAt(under);
    if (event instanceof PointerEvent && event.type.startsWith("pointer")) {
      this.#byTouch = event.pointerType !== "mouse";
      const onScene = hud.scene.contains(under) ? this.#bitsOf(new Set(["click"])) : 0;
      this.#hold(event, button?.holds ?? onScene);
    }
    if (button && !button.holds && event.type === "click") this.#command({ pressed: button.code });
    else if (hud.declared.grid) this.#pointAtGrid(event, hud.declared.grid);
  }

  /**
   * For the next step, or NO_ACTION to wait.
   * @param {Set<string>} keys That are down.
   */
  action(keys) {
    const command = this.#commands.shift();
    if (command !== undefined) return command;
    let held = this.#tapped | this.#bitsOf(keys);
    for (const bit of this.#fingers.values()) held |= bit;
    this.#tapped = 0;
    this.#hud.showHeld(held);
    const chord = this.#hud.declared.chords.find(([bits]) => (bits & held) === bits);
    return this.#hud.call("steer", { held, action: chord?.[1] ?? NO_ACTION });
  }

  /** For when the game stops, and will not hear of a finger being lifted. */
  letGo() {
    this.#fingers.clear();
    this.#tapped = 0;
  }

  /**
   * A finger may slide from one button to another.
   * @param {PointerEvent} event
   * @param {number} bit
   */
  #hold({ type, pointerId }, bit) {
    if (type === "pointerdown") this.#tapped |= bit;
    if (type === "pointerup" || type === "pointercancel") this.#fingers.delete(pointerId);
    else if (type === "pointerdown" || this.#fingers.has(pointerId)) {
      this.#fingers.set(pointerId, bit);
    }
  }

  /**
   * @param {MouseEvent} event
   * @param {[number, number]} grid
   */
  #pointAtGrid({ type, clientX, clientY }, [columns, rows]) {
    const { left, top, width, height } = this.#hud.scene.getBoundingClientRect();
    const x = Math.floor(((clientX - left) / width) * columns);
    const y = Math.floor(((clientY - top) / height) * rows);
    const cell = x >= 0 && x < columns && y >= 0 && y < rows ? { x, y } : { x: -1, y: -1 };
    let how = { pointermove: "point", click: "click", contextmenu: "right click" }[type];
    if (this.#byTouch) {
      if (type !== "click") return;
      const isSure = width / columns >= SMALLEST_SURE_CELL || this.#lastTap === `${x} ${y}`;
      how = isSure ? "tap" : "point";
      this.#lastTap = `${x} ${y}`;
    }
    if (how) this.#command({ pressed: this.#hud.declared.pointer[how], ...cell });
  }

  /** @param {Record<string, number>} figures */
  #command(figures) {
    const action = this.#hud.call("press", figures);
    if (action !== NO_ACTION) this.#commands.push(action);
  }

  /** @param {Set<string>} names */
  #bitsOf(names) {
    let bits = 0;
    for (const { holds, keys } of this.#hud.declared.buttons) {
      if (holds && keys.some((key) => names.has(key))) bits |= holds;
    }
    return bits;
  }
}
