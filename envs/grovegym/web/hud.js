// Shows a game's scene, with the labels, buttons and marks that it declares.

import { Readout } from "./readout.js";

/** @import { Game } from "./game.js" */
/** @import { Banner, Button, Label } from "./readout.js" */

const MOST_PIXELS = 4e6;
const ICON_SIDE = 40; // CSS pixels

/**
 * A new last child of `parent`.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 */
export function add(parent, tag, className = "", text = "") {
  const child = parent.appendChild(document.createElement(tag));
  return Object.assign(child, { className, textContent: text });
}

/**
 * Writing the same text again would make the browser lay the page out again.
 * @param {Element} element
 * @param {string} text
 */
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export class Hud extends Readout {
  /** @type {(() => void)[]} One for each label and button. */
  #updates = [];
  /** @type {Map<Element, Button>} */
  #buttons = new Map();
  #room = { width: 0, height: 0 };
  #shownFigures = "";
  #root;
  #banner;
  #observer;

  /**
   * @param {Game} game
   * @param {HTMLElement} element It is emptied and filled. It needs a size of its own.
   */
  constructor(game, element) {
    super(game);
    const { labels, buttons, grid, backdrop, title_colour } = this.declared;
    element.replaceChildren();
    const root = add(add(element, "div", "hud-frame"), "div", "hud");
    this.#root = root;
    root.style.setProperty("--backdrop", backdrop);
    const [across, down] = grid ?? game.info.size;
    root.style.setProperty("--aspect", String(Math.max(across / down, 1)));
    root.style.setProperty("--title", title_colour);
    root.classList.toggle("has-side", !!grid || buttons.some(({ place }) => place === "shop"));
    const [bar, stage, side] = ["bar", "stage", "side"].map((n) => add(root, "div", `hud-${n}`));
    this.scene = add(stage, "div", "hud-scene");
    this.canvas = add(this.scene, "canvas");
    /** @type {Record<string, HTMLElement>} */
    const places = {};
    for (const [parent, names] of /** @type {const} */ ([
      [bar, ["left", "centre", "right"]],
      [this.scene, ["top", "foot"]],
      [side, ["preview", "notes", "shop", "commands"]],
      [root, ["left thumb", "right thumb"]],
    ])) {
      for (const name of names) places[name] = add(parent, "div", `hud-${name.replace(" ", "-")}`);
    }
    this.#banner = add(this.scene, "div", "hud-banner");
    const words = add(places.notes, "div", "hud-words");
    this.reset();
    for (const label of labels) {
      this.#addLabel(label.place === "notes" ? words : places[label.place], label);
    }
    for (const button of buttons) if (button.place) this.#addButton(places[button.place], button);
    this.#observer = new ResizeObserver(([{ contentRect }]) => {
      this.#room = contentRect;
      this.draw();
    });
    this.#observer.observe(stage);
  }

  close() {
    this.#observer.disconnect();
  }

  draw() {
    this.call("read");
    this.#fitCanvas();
    this.game.paint(this.canvas);
    this.#drawMarks();
    const figures = this.game.numbers.subarray(0, Object.keys(this.declared.figures).length).join();
    if (figures !== this.#shownFigures) for (const update of this.#updates) update();
    this.#shownFigures = figures;
  }

  /** @param {Banner | null} banner To lie over the scene. */
  show(banner) {
    this.#banner.replaceChildren();
    if (banner) add(this.#banner, "h2", "", banner.title);
    for (const line of banner?.lines ?? []) add(this.#banner, "p", "", line);
  }

  /** @param {Element | null} element */
  buttonAt(element) {
    const found = element?.closest("button");
    return found ? this.#buttons.get(found) : undefined;
  }

  /** @param {number} bits Of the buttons that are down. */
  showHeld(bits) {
    for (const [element, { holds }] of this.#buttons) {
      if (holds) element.classList.toggle("is-held", (bits & holds) !== 0);
    }
  }

  /** One pixel of the canvas is one of the display, and a cell has a whole number of them. */
  #fitCanvas() {
    const { canvas, declared, game } = this;
    const [across, down] = declared.grid ?? game.info.size;
    const zoom = Math.min(this.#room.width / across, this.#room.height / down);
    const ratio = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / across / down) / zoom);
    const unit = declared.grid ? Math.floor(zoom * ratio) : zoom * ratio;
    const [width, height] = [Math.floor(across * unit), Math.floor(down * unit)];
    const shownWidth = `${Number((width / ratio).toFixed(3))}px`;
    if (canvas.width === width && this.scene.style.width === shownWidth) return;
    Object.assign(canvas, { width, height });
    this.#root.style.setProperty("--scene-width", shownWidth);
    Object.assign(this.scene.style, { width: shownWidth, height: `${height / ratio}px` });
  }

  #drawMarks() {
    const pen = this.canvas.getContext("2d");
    const cell = this.canvas.width / (this.declared.grid?.[0] ?? 1);
    for (const mark of this.declared.marks) {
      if (!pen || !this.holds(mark.when)) continue;
      const [x, y] = [this.figure(mark.x) * cell, this.figure(mark.y) * cell];
      const line = Math.min(2 * devicePixelRatio, cell / 6);
      Object.assign(pen, { fillStyle: mark.colour, strokeStyle: mark.colour, lineWidth: line });
      pen.beginPath();
      if (mark.shape === "cell") pen.rect(x + line / 2, y + line / 2, cell - line, cell - line);
      else pen.arc(x + cell / 2, y + cell / 2, this.figure(mark.radius) * cell, 0, 2 * Math.PI);
      if (mark.shape === "disc") pen.fill();
      else pen.stroke();
    }
  }

  /**
   * @param {Element} parent
   * @param {number} purpose
   */
  #addIcon(parent, purpose) {
    if (!purpose) return;
    const side = Math.ceil(ICON_SIDE * Math.max(devicePixelRatio, 2));
    const icon = Object.assign(add(parent, "canvas", "hud-icon"), { width: side, height: side });
    const picture = new ImageData(this.game.draw(side, side, purpose), side);
    icon.getContext("2d")?.putImageData(picture, 0, 0);
  }

  /**
   * @param {Element} parent
   * @param {Label} label
   */
  #addLabel(parent, label) {
    const element = add(parent, "div", label.meter ? "hud-label hud-meter" : "hud-label");
    element.style.setProperty("--colour", label.colour);
    this.#addIcon(element, label.icon);
    const [hearts, words] = [add(element, "span", "hud-hearts"), add(element, "span")];
    this.#updates.push(() => {
      const isOffered = this.holds(label.when);
      write(words, isOffered ? this.say(label.text) : "");
      write(hearts, "♥︎".repeat(isOffered ? Number(this.say(label.hearts)) : 0));
      element.toggleAttribute("hidden", !(isOffered && (label.meter || element.textContent)));
      if (label.meter) element.style.setProperty("--share", this.figure(label.meter).toFixed(3));
    });
  }

  /**
   * @param {HTMLElement} parent
   * @param {Button} button
   */
  #addButton(parent, button) {
    const element = Object.assign(add(parent, "button", "hud-button"), { tabIndex: -1 });
    this.#buttons.set(element, button);
    this.#addIcon(element, button.icon);
    const words = add(element, "span", "hud-words");
    const [text, detail] = [add(words, "b"), add(words, "small")];
    const [brief, rest] = [add(detail, "span"), add(detail, "span", "hud-rest")];
    element.dataset.key = button.keys[0] ?? "";
    if (button.place === "shop" && button.keys.length) add(element, "kbd", "", button.keys[0]);
    this.#updates.push(() => {
      if (element.toggleAttribute("hidden", !this.holds(button.when))) return;
      write(text, this.say(button.text));
      const [first, ...others] = this.say(button.detail).split(/(?= · )/);
      write(brief, first);
      write(rest, others.join(""));
      element.classList.toggle("is-dim", this.holds(button.dim));
      const wasLit = element.classList.contains("is-lit");
      if (element.classList.toggle("is-lit", this.holds(button.lit)) && !wasLit) {
        reveal(element, parent);
      }
    });
  }
}

/**
 * Scrolls a list alone, where `scrollIntoView` would move the page around it too.
 * @param {Element} item
 * @param {Element} list
 */
function reveal(item, list) {
  const [inner, outer] = [item.getBoundingClientRect(), list.getBoundingClientRect()];
  list.scrollBy(
    Math.min(inner.left - outer.left, Math.max(inner.right - outer.right, 0)),
    Math.min(inner.top - outer.top, Math.max(inner.bottom - outer.bottom, 0)),
  );
}
