// Plays the episodes that `viewer.py` has packed. It fills the element #viewer, if there is one.
// Otherwise they open in a dialog, from these, where `data-clip` is an episode's index:
//   <details class="replay">, which holds an element with `data-clip` for each of its episodes;
//   <div class="map">, whose buttons have `data-clip`, and `data-step` for what happened there.

import { openBundle } from "./bundle.js";
import { Clip } from "./clip.js";
import { add, Hud } from "./hud.js";

/** @import { Bundle } from "./bundle.js" */
/** @import { Recording } from "./clip.js" */

/** @typedef {{label: string, clips: number[], step?: number}} Choice */

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8, 16];
const ENDINGS = ["stops", "wins", "loses"]; // by status
const LEAD_SECONDS = 2; // shown before a death
const SKIP_SECONDS = 5; // for an arrow key
const LONGEST_FRAME = 0.1; // seconds; a hidden tab does not catch up
const REACH = 40; // CSS pixels from a click on a map to the place that it means

class Player {
  /** @type {{clip: Clip, hud: Hud}[]} */
  #panes = [];
  #tick = 0;
  #isPlaying = false;
  #lastFrame = 0;
  #frame = 0;
  #opened = 0; // counts calls of #open, since a later one may overtake an earlier
  #bundle;
  #grid;
  #toggle;
  #scrubber;
  #clock;
  #speed;

  /**
   * @param {HTMLElement} root
   * @param {Bundle} bundle
   * @param {Choice[]} choices
   */
  constructor(root, bundle, choices) {
    this.#bundle = bundle;
    root.replaceChildren();
    root.classList.add("viewer");
    this.heading = add(root, "div", "viewer-heading");
    const chooser = labelled(add(this.heading, "select"), "Episode");
    chooser.append(...choices.map(({ label }) => new Option(label)));
    chooser.onchange = () => this.#open(choices[chooser.selectedIndex]);
    chooser.disabled = choices.length < 2;
    this.#grid = add(root, "div", "viewer-panes");
    const bar = add(root, "div", "viewer-bar");
    this.#toggle = add(bar, "button");
    this.#toggle.onclick = () => this.#setPlaying(!this.#isPlaying);
    this.#scrubber = Object.assign(labelled(add(bar, "input"), "Time"), { type: "range" });
    this.#scrubber.oninput = () => this.#jump(this.#scrubber.valueAsNumber);
    this.#clock = add(bar, "span", "viewer-clock");
    this.#speed = labelled(add(bar, "select"), "Speed");
    for (const speed of [...new Set([...SPEEDS, bundle.data.speed])].sort((a, b) => a - b)) {
      this.#speed.add(new Option(`×${speed}`, speed, false, speed === bundle.data.speed));
    }
    root.tabIndex = -1;
    root.onkeydown = (event) => this.#press(event);
    this.#open(choices[0]);
  }

  close() {
    this.#opened++;
    this.#setPlaying(false);
    for (const { hud } of this.#panes.splice(0)) hud.close();
  }

  get #length() {
    return Math.max(0, ...this.#panes.map(({ clip }) => clip.length));
  }

  get #rate() {
    return this.#panes[0]?.clip.game.info.ticksPerSecond ?? 1;
  }

  /** @param {Choice} choice */
  async #open({ clips, step }) {
    this.close();
    const opened = this.#opened;
    /** @type {Recording[]} */
    const recordings = clips.map((index) => this.#bundle.data.clips[index]);
    const games = await Promise.all(recordings.map(({ game }) => this.#bundle.game(game)));
    if (opened !== this.#opened) return;
    this.#grid.replaceChildren();
    this.#grid.dataset.count = String(clips.length);
    this.#panes = recordings.map((each, n) => this.#addPane(new Clip(games[n], each), each.player));
    this.#scrubber.max = String(this.#length);
    const death = step === undefined ? 0 : this.#panes[0].clip.endOf(step);
    this.#jump(death - LEAD_SECONDS * this.#rate);
    this.#setPlaying(true);
  }

  /**
   * @param {Clip} clip
   * @param {string} player
   */
  #addPane(clip, player) {
    const pane = add(this.#grid, "div", "viewer-pane");
    const marks = add(pane, "div", "viewer-marks");
    add(marks, "b", "", `${player || "The player"} ${ENDINGS[clip.status]}`);
    for (const { kind, label, tick } of clip.marks) {
      const button = add(marks, "button", `is-${kind}`, kind === "harm" ? `✕ ${label}` : label);
      button.title = `At ${asTime(tick / clip.game.info.ticksPerSecond)}`;
      button.onclick = () => {
        this.#jump(kind === "harm" ? tick - LEAD_SECONDS * this.#rate : tick);
        this.#setPlaying(true);
      };
    }
    return { clip, hud: new Hud(clip.game, add(pane, "div", "viewer-game")) };
  }

  /** @param {boolean} isPlaying */
  #setPlaying(isPlaying) {
    if (isPlaying && this.#tick >= this.#length) this.#jump(0);
    this.#isPlaying = isPlaying;
    this.#toggle.textContent = isPlaying ? "Pause" : "Play";
    this.#lastFrame = performance.now();
    cancelAnimationFrame(this.#frame);
    if (isPlaying) this.#frame = requestAnimationFrame(() => this.#advance());
  }

  #advance() {
    const passed = Math.min((performance.now() - this.#lastFrame) / 1000, LONGEST_FRAME);
    const seconds = passed * Number(this.#speed.value);
    this.#tick = Math.min(this.#tick + seconds * this.#rate, this.#length);
    for (const { clip, hud } of this.#panes) hud.follow(clip.seek(this.#tick), seconds);
    this.#setPlaying(this.#tick < this.#length);
    this.#draw();
  }

  /** @param {number} tick */
  #jump(tick) {
    this.#tick = Math.min(Math.max(tick, 0), this.#length);
    for (const { clip, hud } of this.#panes) {
      clip.seek(this.#tick);
      hud.reset();
    }
    this.#draw();
  }

  #draw() {
    for (const { clip, hud } of this.#panes) {
      hud.draw();
      hud.show(this.#tick >= clip.length ? hud.banner() : null);
    }
    this.#scrubber.valueAsNumber = Math.floor(this.#tick);
    const [now, end] = [this.#tick, this.#length].map((tick) => asTime(tick / this.#rate));
    this.#clock.textContent = `${now} / ${end}`;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const skip = SKIP_SECONDS * this.#rate;
    const ticks = { ArrowLeft: -skip, ArrowRight: skip, ",": -1, ".": 1 }[event.key];
    const { target } = event;
    if (target instanceof HTMLSelectElement || event.altKey || event.metaKey) return;
    if (ticks) {
      if (Math.abs(ticks) === 1) this.#setPlaying(false);
      this.#jump(this.#tick + ticks);
    } else if (event.key === " " && !(target instanceof HTMLButtonElement)) {
      this.#setPlaying(!this.#isPlaying);
    } else return;
    event.preventDefault();
  }
}

/**
 * @template {HTMLElement} Control
 * @param {Control} control
 * @param {string} label For a screen reader.
 */
function labelled(control, label) {
  control.setAttribute("aria-label", label);
  return control;
}

/** @param {number} seconds */
function asTime(seconds) {
  return `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
}

/** @param {HTMLElement} root */
async function fillPage(root) {
  const bundle = await openBundle();
  /** @type {{clips: Recording[], together: number}} */
  const { clips, together } = bundle.data;
  /** @type {Choice[]} */
  const choices = [];
  for (let first = 0; first < clips.length; first += together) {
    const { game, seed, player } = clips[first];
    const words = [bundle.games[game].title, together > 1 ? "" : player, `seed ${seed}`];
    const number = clips.length > together ? `${choices.length + 1}. ` : "";
    const indices = clips.slice(first, first + together).map((_, n) => first + n);
    choices.push({ label: number + words.filter(Boolean).join(", "), clips: indices });
  }
  new Player(root, bundle, choices);
  if (window === window.top) root.focus();
}

/** @type {Promise<Bundle> | undefined} A report opens it only at the first click. */
let opening;

/**
 * @param {HTMLElement[]} links
 * @param {Element | null} commands
 */
async function openDialog(links, commands) {
  opening ??= openBundle();
  const bundle = await opening;
  const choices = links.map(({ dataset }) => {
    const { player, seed } = bundle.data.clips[Number(dataset.clip)];
    const words = [dataset.label, dataset.label?.includes(player) ? "" : player, `seed ${seed}`];
    const step = dataset.step ? Number(dataset.step) : undefined;
    return { label: words.filter(Boolean).join(", "), clips: [Number(dataset.clip)], step };
  });
  const dialog = add(document.body, "dialog", "viewer-dialog");
  const root = add(dialog, "div");
  const player = new Player(root, bundle, choices);
  add(player.heading, "button", "", "Close").onclick = () => dialog.close();
  if (commands) {
    const folded = add(root, "details");
    folded.append(add(folded, "summary", "", "As commands"), commands.cloneNode(true));
  }
  dialog.onclick = ({ target }) => (target === dialog ? dialog.close() : undefined);
  dialog.onclose = () => {
    player.close();
    dialog.remove();
  };
  dialog.showModal();
  root.focus();
}

/** @param {Element} parent */
function linksIn(parent) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll("[data-clip]"))];
}

/** @param {MouseEvent} event */
function followClick(event) {
  if (!(event.target instanceof Element)) return;
  const replay = event.target.closest(".replay > summary")?.parentElement;
  const map = event.target.closest(".map");
  if (replay && linksIn(replay).length) {
    event.preventDefault();
    openDialog(linksIn(replay), replay.querySelector("div"));
  } else if (map) {
    /** @param {HTMLElement} link */
    const distance = (link) => {
      if (!event.detail) return link === event.target ? 0 : Infinity; // by the keyboard
      const { x, y, width, height } = link.getBoundingClientRect();
      return Math.hypot(x + width / 2 - event.clientX, y + height / 2 - event.clientY);
    };
    const [nearest] = linksIn(map).sort((one, other) => distance(one) - distance(other));
    if (nearest && distance(nearest) < REACH) openDialog([nearest], null);
  }
}

const whole = document.getElementById("viewer");
document.documentElement.classList.add("has-viewer");
if (whole) await fillPage(whole);
else document.addEventListener("click", followClick);
