// One person's play: the level, the fixed time step, and the attempt that is being recorded.

import { Attempt } from "./attempts.js";
import { Controls } from "./controls.js";
import { PLAYING } from "./game.js";
import { Hud } from "./hud.js";
import { NO_ACTION } from "./readout.js";

/** @import { Game } from "./game.js" */
/** @import { Logbook } from "./logbook.js" */
/** @import { Speaker } from "./sound.js" */

const LONGEST_FRAME = 0.25; // seconds; after a longer one, the game does not hurry to catch up
const SHORTEST_STEP = 0.001; // so that a frame ends even if no step takes any of the game's time
const INTERLUDE_SECONDS = 1.5;
const KEEP_EVERY = 2; // seconds

export class Session {
  /** Seconds still to be played. */
  #owed = 0;
  #unkept = 0;
  #hasNews = false;
  #began = 0;
  #key = `attempt ${Date.now()} ${Math.random().toString(36).slice(2)}`;
  #inInterlude = false;
  #attempt;
  player = "";
  #logbook;

  /**
   * Resets the game, and shows it in the element.
   * @param {Game} game
   * @param {number} seed
   * @param {HTMLElement} element
   * @param {Logbook} logbook
   */
  constructor(game, seed, element, logbook) {
    this.game = game;
    this.#attempt = new Attempt(game, seed);
    this.#logbook = logbook;
    this.hud = new Hud(game, element);
    this.controls = new Controls(this.hud);
  }

  /**
   * The game moves in whole steps, whatever the display's rate.
   * @param {number} seconds
   * @param {Set<string>} keys That are down.
   * @param {Speaker} speaker
   */
  passTime(seconds, keys, speaker) {
    const { game, hud } = this;
    this.#owed += Math.min(seconds, LONGEST_FRAME) * hud.figure("speed");
    // Against 0, a display as fast as the game would get no tick on some frames and two on others.
    const halfTick = 0.5 / game.info.ticksPerSecond;
    while (this.#owed > halfTick && game.status === PLAYING) {
      if (this.#inInterlude) hud.show(null);
      this.#inInterlude = false;
      const action = this.controls.action(keys);
      if (action === NO_ACTION) this.#owed = 0;
      else speaker.play(this.#step(action));
    }
    if (!this.#inInterlude) hud.draw();
    this.#unkept += seconds;
    if (this.#unkept > KEEP_EVERY) this.keep();
  }

  /** Writes the attempt so far in the logbook. One with no step is not an attempt. */
  keep() {
    this.#unkept = 0;
    if (!this.#hasNews) return;
    const { hud } = this;
    const replay = this.#attempt.replay(this.player);
    const figures = hud.declared.results.map((name) => [name, hud.figure(name)]);
    Object.assign(replay.result, Object.fromEntries(figures));
    this.#logbook.keep(this.#key, this.#began, replay);
    this.#hasNews = false;
  }

  /** @param {number} action */
  #step(action) {
    const { game, hud } = this;
    const before = game.ticks;
    if (!this.#began) [this.#began, this.player] = [Date.now(), this.#logbook.name];
    this.#attempt.step(action);
    this.#hasNews = true;
    const seconds = (game.ticks - before) / game.info.ticksPerSecond;
    const sounds = hud.follow(action, seconds);
    this.#owed -= seconds || SHORTEST_STEP;
    if (hud.figure("interlude")) {
      hud.show(hud.banner());
      this.#inInterlude = true;
      this.#owed = -INTERLUDE_SECONDS;
    }
    return sounds;
  }
}
