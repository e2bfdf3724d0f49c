// One recorded episode, which can be put at any moment by playing its actions again.

import { PLAYING } from "./game.js";

/** @import { Game } from "./game.js" */

/**
 * @typedef {object} Recording
 * @property {number} game
 * @property {string} seed
 * @property {string} player
 * @property {[steps: number, action: number][]} runs
 */

/** @typedef {{kind: "harm" | "goal", label: string, tick: number}} Mark */

const COMMAND_SECONDS = 0.3; // for which a step that takes no game time is shown
const MOST_HARMS = 20; // beyond which those of one second share a mark

/** Its clock counts ticks, and gives some to each step that takes none. */
export class Clip {
  /** @type {number[]} */
  #actions = [];
  /** When each step begins, and then when the last one ends. */
  #starts = [0];
  #begun = 0; // steps
  #tick = 0;
  /** @type {Mark[]} Each life lost, and the start of the way to each goal. */
  marks = [];

  /**
   * Plays it through once, to find its length and its marks.
   * @param {Game} game
   * @param {Recording} recording
   */
  constructor(game, { seed, runs }) {
    this.game = game;
    this.seed = seed;
    game.reset(seed);
    this.#markGoal(0);
    const harmful = [];
    for (const [count, action] of runs) {
      for (let step = 0; step < count && game.status === PLAYING; step++) {
        const { harms } = game;
        this.#survey(action);
        if (game.harms > harms) harmful.push(this.#actions.length - 1);
      }
    }
    this.status = game.status;
    const gap = game.harms > MOST_HARMS ? game.info.ticksPerSecond : 0;
    if (this.marks.length < 2) this.marks.pop();
    game.reset(seed);
    for (const step of harmful) this.#markHarms(step, gap);
    this.marks.sort((one, other) => one.tick - other.tick);
    this.seek(0);
  }

  get length() {
    return this.#starts[this.#actions.length];
  }

  /** @param {number} step */
  endOf(step) {
    return this.#starts[Math.min(step + 1, this.#actions.length)];
  }

  /**
   * Returns the last action that began on the way, or -1.
   * @param {number} tick
   */
  seek(tick) {
    const { game } = this;
    const starts = this.#starts;
    const target = Math.min(Math.floor(tick), this.length);
    if (target < this.#tick) {
      game.reset(this.seed);
      this.#begun = this.#tick = 0;
    }
    let action = -1;
    while (this.#begun < this.#actions.length && starts[this.#begun] < target) {
      action = this.#actions[this.#begun];
      this.#tick = starts[this.#begun++];
      if (starts[this.#begun] <= target) game.step(action);
      else game.act(action);
    }
    game.tick(target - this.#tick);
    this.#tick = target;
    return action;
  }

  /** @param {number} action */
  #survey(action) {
    const { game } = this;
    const { ticks, goals } = game;
    game.step(action);
    const lasts = game.ticks - ticks || Math.ceil(COMMAND_SECONDS * game.info.ticksPerSecond);
    this.#starts.push(this.length + lasts);
    this.#actions.push(action);
    if (game.goals > goals && game.status === PLAYING) this.#markGoal(this.length);
  }

  /**
   * @param {number} step It may be a whole wave, so it is played a tick at a time.
   * @param {number} gap The ticks after a mark in which no other is made.
   */
  #markHarms(step, gap) {
    const { game } = this;
    this.seek(this.#starts[step]);
    for (let tick = this.#starts[step] + 1; tick <= this.endOf(step); tick++) {
      const { harms } = game;
      this.seek(tick);
      const last = this.marks.at(-1);
      if (game.harms > harms && (last?.kind !== "harm" || tick - last.tick > gap)) {
        const label = game.info.harmCauses[game.read("episode.events.harm_cause")];
        this.marks.push({ kind: "harm", label, tick });
      }
    }
  }

  /** @param {number} tick */
  #markGoal(tick) {
    const { goals, info } = this.game;
    const cause = info.goalCauses[this.game.read("episode.events.goal_cause")];
    this.marks.push({ kind: "goal", label: `${cause} ${goals + 1}`, tick });
  }
}
