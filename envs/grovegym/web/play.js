// The playable page: its title, pause and end screens, the level select, and saving attempts.

import { attemptsFile } from "./attempts.js";
import { openBundle } from "./bundle.js";
import { Devices } from "./devices.js";
import { PLAYING, WON } from "./game.js";
import { add } from "./hud.js";
import { Logbook, levelKey } from "./logbook.js";
import { Session } from "./session.js";
import { Speaker } from "./sound.js";

/**
 * @typedef {object} PageData What `playable.py` says.
 * @property {string} title
 * @property {{name: string, game: number}[]} levels
 * @property {boolean} isCampaign
 * @property {number} seed
 * @property {string} player
 * @property {boolean} muted
 * @property {Record<string, string[]>} keys
 * @property {string} keysHelp
 */

const DEAF_TIME = 600; // ms after the end, so that a late jump does not skip the end screen

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

const bundle = await openBundle();
/** @type {PageData} */
const data = bundle.data;
const levels = data.levels.map((level) => ({
  ...level,
  key: levelKey(bundle.games[level.game].replay),
}));
const logbook = new Logbook(bundle.games[0].title);
const speaker = new Speaker(bundle.games[0].extra.hud.tunes);
speaker.muted = data.muted;

/** @type {"ready" | "playing" | "paused" | "over"} */
let phase = "ready";
let place = data.isCampaign ? Math.max(levels.findIndex(isUnwon), 0) : 0;
let seed = data.seed;
let session = new Session(await bundle.game(levels[place].game), seed, byId("game"), logbook);
let endedAt = 0;
let lastFrame = 0;
/** In the level select, or -1 while that is closed. */
let chosen = -1;
/** The key that starts a game is not also a jump. */
let spentKey = "";

/** @param {{key: string}} level */
function resultsOn({ key }) {
  const entries = logbook.entries().filter(([, entry]) => entry.level === key);
  return entries.map(([, entry]) => entry.played.result);
}

/** @param {{key: string}} level */
function isUnwon(level) {
  return !resultsOn(level).some(({ status }) => status === "won");
}

function attempts() {
  session.keep();
  const replays = logbook.entries().map(([, entry]) => logbook.replayOf(entry));
  return replays.map((replay) => ({ ...replay, player: replay.player || data.player }));
}

function attemptsText() {
  return JSON.stringify(attemptsFile(attempts()));
}

/** @param {typeof phase} next */
function enter(next) {
  session.keep();
  session.controls.letGo();
  [phase, chosen] = [next, -1];
  show();
}

/** @param {typeof phase} next */
function begin(next, game = session.game) {
  session.keep();
  session.hud.close();
  session = new Session(game, seed, byId("game"), logbook);
  enter(next);
}

/** @param {number} index */
async function open(index) {
  const game = await bundle.game(levels[index].game);
  place = index;
  begin("ready", game);
}

function hasClearedALevel() {
  return data.isCampaign && session.game.status === WON;
}

/** What the page's own buttons and keys do. */
const commands = {
  start() {
    if (phase !== "over") return enter("playing");
    if (performance.now() < endedAt + DEAF_TIME) return;
    [seed, endedAt] = [seed + 1, performance.now()];
    return hasClearedALevel() ? open((place + 1) % levels.length) : begin("playing");
  },
  pause: () => enter(phase === "playing" ? "paused" : "playing"),
  restart: () => begin("playing"),
  back: () => enter(phase),
  choose: () => open(chosen),
  levels() {
    enter(phase === "playing" ? "paused" : phase);
    showMenu(place);
  },
  mute() {
    speaker.muted = !speaker.muted;
    byId("mute").ariaPressed = String(!speaker.muted);
  },
  save() {
    const href = URL.createObjectURL(new Blob([attemptsText()], { type: "application/json" }));
    const download = `${["attempts", logbook.name].join(" ").trim().replace(/\s+/g, "-")}.json`;
    Object.assign(document.createElement("a"), { href, download }).click();
    // A page around an iframe may forbid downloads, and we are not told.
    if (window !== top) byId("more").toggleAttribute("open", true);
  },
  forget() {
    if (byId("forget").classList.toggle("is-armed")) return;
    logbook.clear();
    begin("ready");
  },
};

/** The card's title, its lines and the words on its main button. */
function cardWords() {
  const { hud } = session;
  if (phase === "ready") return { title: data.title, lines: hud.declared.instructions, go: "Play" };
  if (phase !== "over") return { title: "Paused", lines: [], go: "Go on" };
  const ending = hud.banner() ?? { title: "Game over", lines: [] };
  if (!hasClearedALevel()) return { ...ending, go: data.isCampaign ? "Try again" : "New game" };
  if (place + 1 < levels.length) return { ...ending, go: "Next level" };
  return { ...ending, title: "That was the last level", go: "Start again" };
}

function show() {
  const { declared } = session.hud;
  const level = levels[place];
  const number = data.isCampaign ? `${place + 1} of ${levels.length}: ` : "";
  const where = level.name === data.title ? "" : number + level.name;
  byId("now").textContent = where || data.title;
  byId("pause").textContent = phase === "paused" ? "Go on" : "Pause";
  byId("pause").disabled = phase === "ready" || phase === "over";
  byId("mute").ariaPressed = String(!speaker.muted);
  document.body.style.setProperty("--backdrop", declared.backdrop);
  document.body.style.setProperty("--title", declared.title_colour);
  byId("menu").hidden = true;
  byId("cover").hidden = byId("card").hidden = phase === "playing";
  if (phase === "playing") return;
  const { title, lines, go } = cardWords();
  const best = resultsOn(level).reduce((most, { score }) => Math.max(most, score), 0);
  const count = logbook.entries().length;
  byId("kicker").textContent = where;
  byId("title").textContent = title;
  writeLines(byId("lines"), [...lines, ...(best ? [`Best score ${best}`] : [])]);
  writeLines(byId("keys"), [...(phase === "over" ? [] : declared.keys_help), data.keysHelp]);
  byId("start").textContent = go;
  byId("retry").hidden = phase === "ready";
  byId("save").textContent = count ? `Save attempts (${count})` : "Save attempts";
  byId("save").disabled = byId("more").hidden = !count;
  byId("more").removeAttribute("open");
  byId("forget").classList.remove("is-armed");
  byId("fleeting").hidden = logbook.isLasting;
}

/**
 * @param {Element} element
 * @param {string[]} lines
 */
function writeLines(element, lines) {
  element.replaceChildren();
  for (const line of lines) add(element, "p", "", line);
}

/** @param {number} index */
function showMenu(index) {
  const list = byId("levels");
  if (chosen < 0) {
    const wins = logbook.entries().filter(([, { played }]) => played.result.status === "won");
    const won = new Set(wins.map(([, entry]) => entry.level));
    list.replaceChildren();
    for (const [number, { name, key }] of levels.entries()) {
      add(list, "button", won.has(key) ? "is-won" : "", name).dataset.level = String(number);
    }
  }
  [byId("card").hidden, byId("menu").hidden] = [true, false];
  list.children[chosen]?.classList.remove("is-chosen");
  chosen = index;
  list.children[chosen].classList.add("is-chosen");
  list.children[chosen].scrollIntoView({ block: "nearest" });
}

/** @param {string} key */
function moveInMenu(key) {
  const columns = getComputedStyle(byId("levels")).gridTemplateColumns.split(" ").length;
  const move = { left: -1, right: 1, up: -columns, down: columns }[key.replace("pad ", "")];
  if (move && chosen + move in levels) showMenu(chosen + move);
  return !!move;
}

/**
 * True if the key has a meaning.
 * @param {string} key
 * @param {KeyboardEvent} [event]
 */
function press(key, event) {
  const focus = phase === "playing" ? null : /** @type {HTMLElement | null} */ (event?.target);
  if (focus?.matches?.("input, textarea") && key !== "return") return false;
  if (focus?.matches?.("button, summary") && ["return", "space"].includes(key)) return false;
  if (key !== "blur") speaker.wake();
  /** @type {(keyof typeof commands)[]} */
  let offered = ["mute", "levels", "restart", phase === "playing" ? "pause" : "start"];
  if (chosen >= 0) offered = ["mute", "back", "choose"];
  /** @type {Record<string, string[]>} */
  const keys = { ...data.keys, start: session.hud.declared.start_keys };
  const command = offered.find((name) => keys[name].includes(key));
  if (!command) {
    if (key === "escape" && phase === "paused") commands.start();
    else if (phase === "playing") return session.controls.press(key);
    return chosen >= 0 && moveInMenu(key);
  }
  focus?.blur?.();
  spentKey = key;
  commands[command]();
  return true;
}

/** @param {number} now */
function frame(now) {
  requestAnimationFrame(frame);
  const [seconds, held] = [(now - lastFrame) / 1000, devices.poll()];
  lastFrame = now;
  if (!held.delete(spentKey)) spentKey = "";
  if (phase !== "playing") return;
  session.passTime(seconds, held, speaker);
  if (session.game.status !== PLAYING) {
    endedAt = performance.now();
    enter("over");
  }
}

const devices = new Devices(press);

for (const kind of ["down", "move", "up", "cancel"].map((end) => `pointer${end}`)) {
  addEventListener(kind, (event) => point(/** @type {PointerEvent} */ (event)));
}
byId("game").addEventListener("click", point);
byId("game").addEventListener("mousedown", (event) => {
  event.preventDefault(); // a button with the focus would take Space and Enter
  window.focus();
});
byId("game").addEventListener("contextmenu", (event) => {
  event.preventDefault();
  point(event);
});

/** @param {MouseEvent} event */
function point(event) {
  if (event.type === "pointerdown" && "pointerType" in event && event.pointerType === "touch") {
    document.body.classList.add("has-touch");
  }
  if (phase === "playing") session.controls.point(event);
}

addEventListener("click", ({ target, detail }) => {
  if (!(target instanceof HTMLElement) || byId("game").contains(target)) return;
  speaker.wake();
  const { does, level } = target.dataset;
  if (detail && target.matches("button")) target.blur();
  if (does) commands[/** @type {keyof typeof commands} */ (does)]();
  else if (level) open(Number(level));
  else if (chosen < 0 && target.closest("#cover") && !target.closest("#records")) commands.start();
});

byId("name").value = logbook.name;
byId("name").addEventListener("input", () => {
  logbook.name = byId("name").value.trim();
});
byId("name").addEventListener("change", () => {
  session.player ||= logbook.name;
  logbook.claim(logbook.name);
});
byId("more").addEventListener("toggle", () => {
  byId("text").value = byId("more").hasAttribute("open") ? attemptsText() : "";
});
byId("text").addEventListener("focus", () => byId("text").select());
document.addEventListener("visibilitychange", () => document.hidden && press("blur"));
addEventListener("pagehide", () => session.keep());
addEventListener("beforeunload", () => session.keep());

document.body.classList.toggle("has-touch", matchMedia("(pointer: coarse)").matches);
byId("loading").remove();
Object.assign(window, { grovegym: { attempts } });
show();
requestAnimationFrame(frame);
