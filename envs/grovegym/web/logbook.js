// Keeps a person's attempts in the browser, so that a reload loses none.

/** @import { Replay } from "./attempts.js" */

/**
 * @typedef {object} Entry
 * @property {number} began
 * @property {string} level The key of its game, rules and level, which many attempts share.
 * @property {Pick<Replay, "player" | "result" | "seed" | "actions">} played
 */

/**
 * A short key for a long text.
 * @param {object} header
 */
export function levelKey(header) {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (const letter of JSON.stringify(header)) {
    low = Math.imul(low ^ (letter.codePointAt(0) ?? 0), 0x01000193);
    high = Math.imul(high ^ (low >>> 13), 0x5bd1e995);
  }
  return `level ${(low >>> 0).toString(36)}-${(high >>> 0).toString(36)}`;
}

/**
 * Each attempt has a key of its own, so two tabs never overwrite each other's. Where storage is
 * blocked or full, they go in the window's name: all that a sandboxed iframe has over a reload.
 */
export class Logbook {
  #prefix;
  /** @type {Record<string, string>} What storage has refused. */
  #overflow;

  /** @param {string} game */
  constructor(game) {
    this.#prefix = `grovegym ${game} ${location.protocol}${location.pathname}\n`;
    this.#overflow = { ...unlessBlocked(() => JSON.parse(window.name)[this.#prefix]) };
    this.#set("name", this.name);
  }

  /** False if closing the tab would lose something. */
  get isLasting() {
    return Object.keys(this.#overflow).length === 0;
  }

  /** @returns {string} */
  get name() {
    return this.#get("name") ?? "";
  }

  set name(name) {
    this.#set("name", name);
  }

  /** @returns {[string, Entry][]} By key, oldest first. */
  entries() {
    /** @type {[string, Entry][]} */
    const found = this.#keys("attempt ").map((key) => [key, this.#get(key)]);
    return found.filter(([, entry]) => entry?.played).sort(([, a], [, b]) => a.began - b.began);
  }

  /**
   * @param {Entry} entry
   * @returns {Replay}
   */
  replayOf({ level, played }) {
    return { ...this.#get(level), ...played };
  }

  /**
   * @param {string} key
   * @param {number} began
   * @param {Replay} replay
   */
  keep(key, began, { player, result, seed, actions, ...header }) {
    const level = levelKey(header);
    if (!this.#get(level)) this.#set(level, header);
    this.#set(key, { began, level, played: { player, result, seed, actions } });
  }

  /**
   * Attempts made before any name was typed take the first one.
   * @param {string} name
   */
  claim(name) {
    for (const [key, entry] of this.entries()) {
      if (entry.played.player) continue;
      this.#set(key, { ...entry, played: { ...entry.played, player: name } });
    }
  }

  clear() {
    for (const key of [...this.#keys("attempt "), ...this.#keys("level ")]) this.#set(key, null);
  }

  /** @param {string} start */
  #keys(start) {
    const stored = unlessBlocked(() => Object.keys(localStorage)) ?? [];
    const own = stored.filter((key) => key.startsWith(this.#prefix));
    const keys = [
      ...own.map((key) => key.slice(this.#prefix.length)),
      ...Object.keys(this.#overflow),
    ];
    return [...new Set(keys)].filter((key) => key.startsWith(start));
  }

  /** @param {string} key */
  #get(key) {
    return unlessBlocked(() => JSON.parse(this.#overflow[key] ?? localStorage[this.#prefix + key]));
  }

  /**
   * @param {string} key
   * @param {unknown} value Null removes it.
   */
  #set(key, value) {
    const [text, wasLasting] = [JSON.stringify(value), this.isLasting];
    delete this.#overflow[key];
    try {
      if (value === null) localStorage.removeItem(this.#prefix + key);
      else localStorage.setItem(this.#prefix + key, text);
    } catch {
      if (value !== null) this.#overflow[key] = text;
    }
    if (wasLasting && this.isLasting) return;
    window.name = JSON.stringify({ [this.#prefix]: this.#overflow });
  }
}

/**
 * @template T
 * @param {() => T} use
 */
function unlessBlocked(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}
