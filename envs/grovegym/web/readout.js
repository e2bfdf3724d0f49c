// A game's figures, and what its declared texts and conditions come to. See `render/hud.py`.

/** @import { Game } from "./game.js" */

export const NO_ACTION = -1;

/** @typedef {[words: string, figure: string, format: string][]} Text */
/** @typedef {[figure: string, sign: number, number: number, isWanted: boolean][]} Condition */
/** @typedef {[from: number, to: number, seconds: number, volume: number, hiss: number]} Note */
/** @typedef {{title: string, lines: string[]}} Banner */

/**
 * @typedef {object} Label
 * @property {string} place
 * @property {Text} text
 * @property {Condition} when
 * @property {string} colour
 * @property {number} icon The purpose to draw it with, or 0.
 * @property {Text} hearts
 * @property {string} meter
 */

/**
 * @typedef {object} Button
 * @property {string} place
 * @property {Text} text
 * @property {string[]} keys
 * @property {number} code
 * @property {number} holds
 * @property {Condition} when
 * @property {Condition} lit
 * @property {Condition} dim
 * @property {Text} detail
 * @property {number} icon
 */

/**
 * @typedef {object} Declaration
 * @property {Label[]} labels
 * @property {Button[]} buttons
 * @property {{when: Condition, title: Text, lines: Text[]}[]} screens
 * @property {{shape: string, x: string, y: string, radius: string, when: Condition,
 *   colour: string}[]} marks
 * @property {[bits: number, action: number][]} chords The fullest first.
 * @property {[number, number] | null} grid
 * @property {Record<string, string[]>} words
 * @property {Record<string, number>} start
 * @property {Record<string, number>} start_of_play
 * @property {string[]} instructions
 * @property {string[]} keys_help
 * @property {Record<string, number>} figures Where each lies in the game's numbers.
 * @property {string[]} results The figures that belong in an attempt's result.
 * @property {string[]} start_keys
 * @property {Record<string, number>} pointer
 * @property {Record<string, Note[]>} tunes
 * @property {string} backdrop
 * @property {string} title_colour
 */

export class Readout {
  /** @param {Game} game */
  constructor(game) {
    this.game = game;
    /** @type {Declaration} */
    this.declared = game.info.extra.hud;
  }

  /** After the game has been reset or restored. */
  reset() {
    this.game.numbers.fill(0);
    this.call("read", { speed: 1, ...this.declared.start });
  }

  /**
   * Runs one of the declaration's kernels, and returns the action that it leaves.
   * @param {"read" | "follow" | "press" | "steer"} name
   * @param {Record<string, number>} given Figures to set first.
   */
  call(name, given = {}) {
    const numbers = this.game.numbers;
    for (const [figure, value] of Object.entries(given)) {
      numbers[this.declared.figures[figure]] = value;
    }
    this.game.call(name);
    return this.figure("action");
  }

  /**
   * After a step or some ticks. Returns the names of the sounds that they made.
   * @param {number} action That began in them, or NO_ACTION.
   * @param {number} seconds
   */
  follow(action, seconds) {
    this.call("follow", { action, seconds });
    const bits = this.figure("sounds");
    return bits ? Object.keys(this.declared.tunes).filter((_, bit) => (bits >> bit) & 1) : [];
  }

  /** @param {string} name */
  figure(name) {
    return this.game.numbers[this.declared.figures[name]];
  }

  /** @param {Condition} condition */
  holds(condition) {
    return condition.every(
      ([name, sign, number, isWanted]) =>
        (Math.sign(this.figure(name) - number) === sign) === isWanted,
    );
  }

  /** @param {Text} text */
  say(text) {
    return text.map(([words, name, form]) => words + (name && this.#format(name, form))).join("");
  }

  /** @returns {Banner | null} The end screen, or an interlude. */
  banner() {
    this.call("read");
    const screen = this.declared.screens.find(({ when }) => this.holds(when));
    if (!screen) return null;
    return { title: this.say(screen.title), lines: screen.lines.map((line) => this.say(line)) };
  }

  /**
   * @param {string} name
   * @param {string} form
   */
  #format(name, form) {
    const value = this.figure(name);
    if (Number.isNaN(Number(form))) return this.declared.words[form][value];
    const shown = Math.abs(value) < 100 ? Number(value.toPrecision(3)) : Math.round(value);
    return String(shown).padStart(Number(form), "0");
  }
}
