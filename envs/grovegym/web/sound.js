// Synthesises a game's tunes, as `window/sound.py` does.

/** @import { Note } from "./readout.js" */

const SAMPLE_RATE = 22050;

export class Speaker {
  muted = false;
  #tunes;
  /** @type {AudioContext | undefined} */
  #context;
  /** @type {Map<string, AudioBufferSourceNode>} The latest playing of each tune. */
  #sources = new Map();

  /** @param {Record<string, Note[]>} tunes */
  constructor(tunes) {
    this.#tunes = tunes;
  }

  /** Call it from a key or a touch: browsers let sound start only then. */
  wake() {
    if (this.muted || !window.AudioContext) return;
    this.#context ??= new AudioContext();
    if (this.#context.state !== "running") this.#context.resume().catch(() => {});
  }

  /** @param {string[]} names */
  play(names) {
    if (names.length && !this.#context) this.wake();
    const context = this.#context;
    if (this.muted || context?.state !== "running") return;
    for (const name of names) {
      const earlier = this.#sources.get(name);
      earlier?.stop();
      const buffer = earlier?.buffer ?? synthesise(this.#tunes[name]);
      const source = new AudioBufferSourceNode(context, { buffer });
      source.connect(context.destination);
      source.start();
      this.#sources.set(name, source);
    }
  }
}

/** @param {Note[]} notes */
function synthesise(notes) {
  const samples = [];
  for (const [from, to, seconds, volume, hiss] of notes) {
    const count = Math.round(seconds * SAMPLE_RATE);
    for (let index = 0, phase = 0; index < count; index++) {
      phase += ((from + ((to - from) * index) / count) * 2 * Math.PI) / SAMPLE_RATE;
      const wave = (1 - hiss) * Math.tanh(2 * Math.sin(phase)) + hiss * (2 * Math.random() - 1);
      samples.push(wave * volume * Math.min(index / 60, 1 - index / count));
    }
  }
  const buffer = new AudioBuffer({ length: samples.length, sampleRate: SAMPLE_RATE });
  buffer.copyToChannel(Float32Array.from(samples), 0);
  return buffer;
}
