// Records a person's attempts, in the forms that `replay.py` reads.

import { PLAYING, STATUS_NAMES } from "./game.js";

/** @import { Game, ReplayHeader } from "./game.js" */

const FILE_FORMAT = 1;

/**
 * @typedef {object} Played
 * @property {string} player
 * @property {{status: string, score: number, ticks: number}} result
 * @property {number} seed
 * @property {[steps: number, action: string][]} actions
 */

/** @typedef {ReplayHeader & Played} Replay */

/**
 * @typedef {object} AttemptsFile
 * @property {number} format
 * @property {ReplayHeader[]} levels
 * @property {(Played & {level: number})[]} attempts
 */

export class Attempt {
  /** @type {Played["actions"]} */
  #actions = [];
  #result;

  /**
   * Resets the game.
   * @param {Game} game
   * @param {number} seed
   */
  constructor(game, seed) {
    this.game = game;
    this.seed = seed;
    game.reset(seed);
    this.#result = resultOf(game);
  }

  /** @param {number} action */
  step(action) {
    const status = this.game.step(action);
    const [name, last] = [this.game.info.actionNames[action], this.#actions.at(-1)];
    if (last?.[1] === name) last[0]++;
    else this.#actions.push([1, name]);
    this.#result = resultOf(this.game);
    return status;
  }

  /**
   * @param {string} player
   * @returns {Replay}
   */
  replay(player) {
    const { result, actions } = structuredClone({ result: this.#result, actions: this.#actions });
    return { ...this.game.info.replay, player, result, seed: this.seed, actions };
  }
}

/** @param {Game} game */
function resultOf({ status, score, ticks }) {
  return { status: status === PLAYING ? "truncated" : STATUS_NAMES[status], score, ticks };
}

/**
 * Many replays as one file, which holds each level and its rules once.
 * @param {Replay[]} replays
 * @returns {AttemptsFile}
 */
export function attemptsFile(replays) {
  /** @type {Map<string, number>} */
  const levels = new Map();
  const attempts = replays.map(({ player, result, seed, actions, ...header }) => {
    const key = JSON.stringify(header);
    const level = levels.get(key) ?? levels.size;
    levels.set(key, level);
    return { level, player, seed, result, actions };
  });
  return {
    format: FILE_FORMAT,
    levels: [...levels.keys()].map((key) => JSON.parse(key)),
    attempts,
  };
}

/**
 * @param {AttemptsFile} file
 * @returns {Replay[]}
 */
export function fromAttemptsFile(file) {
  return file.attempts.map(({ level, ...played }) => ({ ...file.levels[level], ...played }));
}
