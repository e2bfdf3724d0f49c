// Opens what `bundle.py` has packed: a page's games and its data.

import { Game } from "./game.js";

/** @import { GameInfo } from "./game.js" */

/**
 * @typedef {object} Bundle
 * @property {any} data
 * @property {GameInfo[]} games
 * @property {(index: number) => Promise<Game>} game A new one, with memory of its own.
 */

/**
 * @param {string} [packed] By default, the page's own.
 * @returns {Promise<Bundle>}
 */
export async function openBundle(packed = document.getElementById("bundle")?.textContent ?? "") {
  const zipped = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  let end = bytes.indexOf("\n".charCodeAt(0)) + 1;
  const { data, games, sizes } = parse(bytes.subarray(0, end));
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const blocks = [];
  for (const size of sizes) {
    blocks.push(bytes.subarray(end, end + size));
    end += size;
  }
  /** @type {any[]} Each block that is used, parsed or compiled. */
  const opened = [];
  for (const info of games) {
    for (const key of ["shared", "stepConfig"]) info[key] = blocks[info[key]];
    for (const key of ["fields", "actionNames"]) {
      opened[info[key]] ??= parse(blocks[info[key]]);
      info[key] = opened[info[key]];
    }
  }
  /** @param {number} index */
  async function game(index) {
    const info = games[index];
    opened[info.module] ??= WebAssembly.compile(blocks[info.module]);
    return Game.load(await opened[info.module], info);
  }
  return { data, games, game };
}

/** @param {Uint8Array} bytes */
function parse(bytes) {
  return JSON.parse(new TextDecoder().decode(bytes));
}
