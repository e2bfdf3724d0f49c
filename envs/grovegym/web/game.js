// Runs a game's WebAssembly module, which `module.py` makes. No rule is written here.

export const PLAYING = 0;
export const WON = 1;
export const LOST = 2;
export const STATUS_NAMES = ["playing", "won", "lost"];
export const SCREEN = 0;
export const OVERVIEW = 2;

const CONTINUE = -1;
const PAGE = 1 << 16;
const STACK_TOP = 1 << 22; // the module's constants lie at the bottom, and its stack grows down
const NUMBERS = 1024;

/**
 * @typedef {object} GameInfo
 * @property {string} title
 * @property {string[]} actionNames
 * @property {string[]} refusals
 * @property {string[]} harmCauses
 * @property {string[]} goalCauses
 * @property {number} frameSkip
 * @property {number} ticksPerSecond
 * @property {[number, number]} size
 * @property {number} stepBudget
 * @property {ReplayHeader} replay
 * @property {any} extra
 * @property {number} stateBytes
 * @property {Uint8Array} shared
 * @property {Uint8Array} stepConfig
 * @property {Record<string, [isShared: boolean, offset: number, type: string]>} fields
 */

/** @typedef {{format: number, game: string, options: object, level_file?: object}} ReplayHeader */
/** @typedef {[address: number, length: number]} Span */

/** @type {Record<string, (view: DataView, at: number) => number>} By NumPy's names. */
const READERS = {
  bool: (view, at) => view.getUint8(at),
  int8: (view, at) => view.getInt8(at),
  uint8: (view, at) => view.getUint8(at),
  int16: (view, at) => view.getInt16(at, true),
  uint16: (view, at) => view.getUint16(at, true),
  int32: (view, at) => view.getInt32(at, true),
  uint32: (view, at) => view.getUint32(at, true),
  int64: (view, at) => Number(view.getBigInt64(at, true)),
  uint64: (view, at) => Number(view.getBigUint64(at, true)),
  float32: (view, at) => view.getFloat32(at, true),
  float64: (view, at) => view.getFloat64(at, true),
};

/** @type {Record<string, (x: number, y: number) => number>} C's functions that `Math` lacks. */
const C_MATH = { fmod: (x, y) => x % y, exp2: (x) => 2 ** x };

/** One env: a level under its rules, and the state of an episode. */
export class Game {
  #memory;
  #exports;
  #end = STACK_TOP;
  #row;
  #shared;
  #stepConfig;
  #mask;
  #numbers;
  /** @type {Uint8Array | null} Where the step that is being shown will end. */
  #afterStep = null;

  /**
   * @param {WebAssembly.Module} module
   * @param {GameInfo} info
   */
  static async load(module, info) {
    const memory = new WebAssembly.Memory({ initial: STACK_TOP / PAGE });
    /** @type {WebAssembly.ModuleImports} */
    const env = {
      __linear_memory: memory,
      __stack_pointer: new WebAssembly.Global({ value: "i32", mutable: true }, STACK_TOP),
      __indirect_function_table: new WebAssembly.Table({ initial: 256, element: "anyfunc" }),
    };
    for (const { name } of WebAssembly.Module.imports(module)) {
      const double = name.replace(/f$/, "");
      env[name] ??= C_MATH[double] ?? Reflect.get(Math, double);
    }
    return new Game(await WebAssembly.instantiate(module, { env }), memory, info);
  }

  /**
   * @param {WebAssembly.Instance} instance
   * @param {WebAssembly.Memory} memory
   * @param {GameInfo} info
   */
  constructor(instance, memory, info) {
    this.info = info;
    this.#memory = memory;
    this.#exports = /** @type {Record<string, (...given: number[]) => number>} */ (
      instance.exports
    );
    this.#row = this.#allocate(info.stateBytes);
    this.#shared = this.#allocate(info.shared.length);
    this.#stepConfig = this.#allocate(info.stepConfig.length);
    this.#mask = this.#allocate(info.actionNames.length);
    this.#numbers = this.#allocate(NUMBERS * 8)[0];
    this.#bytes(this.#shared).set(info.shared);
    this.#bytes(this.#stepConfig).set(info.stepConfig);
  }

  /** @param {number | string} seed As text, where it is too large for a number. */
  reset(seed) {
    const at = this.#row[0] + this.info.fields["episode.level_draws.counter"][1];
    new DataView(this.#memory.buffer).setBigUint64(at, BigInt(seed), true);
    this.#afterStep = null;
    this.#run("reset", this.#stepConfig);
  }

  /**
   * Plays a whole step, and returns the status.
   * @param {number} action
   */
  step(action) {
    if (!(action in this.info.actionNames)) throw new RangeError(`${action} is not an action`);
    if (this.#afterStep) this.restore(this.#afterStep);
    this.#run("step", this.#stepConfig, action);
    return this.status;
  }

  /**
   * Begins a step that `tick` goes on with. It ends in the same state as `step`.
   * @param {number} action
   */
  act(action) {
    const before = this.#afterStep ?? this.snapshot();
    this.step(action);
    const [after, carriedOut] = [this.snapshot(), this.read("episode.action")];
    this.restore(before);
    this.#afterStep = after;
    this.#advance(carriedOut, 0);
  }

  tick(ticks = 1) {
    this.#advance(CONTINUE, ticks);
  }

  get inStep() {
    return this.#afterStep !== null;
  }

  /** @param {string} path Of a number in one of the world's records: "hero.x". */
  read(path) {
    const [isShared, offset, type] = this.info.fields[path];
    const [start] = isShared ? this.#shared : this.#row;
    return READERS[type](new DataView(this.#memory.buffer), start + offset);
  }

  get status() {
    return this.read("episode.status");
  }

  get score() {
    return this.read("episode.score");
  }

  get ticks() {
    return this.read("episode.ticks");
  }

  get steps() {
    return this.read("episode.steps");
  }

  get refusal() {
    return this.read("episode.refusal");
  }

  get harms() {
    return this.read("episode.events.harms");
  }

  get goals() {
    return this.read("episode.events.goals");
  }

  /** By action: 1 if the rules would accept it now. */
  mask() {
    this.#run("mask", this.#mask);
    return this.#bytes(this.#mask).slice();
  }

  /**
   * The picture as RGBA, which holds until the next one is drawn.
   * @param {number} width
   * @param {number} height
   */
  draw(width, height, purpose = SCREEN) {
    const [count, start] = [width * height, this.#end];
    const fours = Math.ceil(count / 4);
    this.#reach(start + fours * 16);
    const words = new Int32Array(this.#memory.buffer, start, fours * 4).fill(0, 0, fours * 3);
    this.#run("draw", [start, count * 3], width, height, purpose);
    // From RGB to RGBA in place, and so from the last four pixels back.
    const opaque = 0xff << 24;
    for (let four = fours - 1; four >= 0; four--) {
      const first = words[four * 3];
      const second = words[four * 3 + 1];
      const third = words[four * 3 + 2];
      words[four * 4] = first | opaque;
      words[four * 4 + 1] = (first >>> 24) | (second << 8) | opaque;
      words[four * 4 + 2] = (second >>> 16) | (third << 16) | opaque;
      words[four * 4 + 3] = (third >>> 8) | opaque;
    }
    return new Uint8ClampedArray(this.#memory.buffer, start, count * 4);
  }

  /** @param {HTMLCanvasElement} canvas */
  paint(canvas) {
    const { width, height } = canvas;
    if (!(width && height)) return;
    canvas.getContext("2d")?.putImageData(new ImageData(this.draw(width, height), width), 0, 0);
  }

  /** What the kernels behind `call` read and write. Drawing may move it, so do not keep it. */
  get numbers() {
    return new Float64Array(this.#memory.buffer, this.#numbers, NUMBERS);
  }

  /** @param {string} name Of one of the `calls` that `Bundle.add` was given. */
  call(name) {
    this.#run(`call.${name}`, [this.#numbers, NUMBERS]);
    return this.numbers;
  }

  snapshot() {
    return this.#bytes(this.#row).slice();
  }

  /** @param {Uint8Array} snapshot */
  restore(snapshot) {
    this.#bytes(this.#row).set(snapshot);
    this.#afterStep = null;
  }

  /**
   * @param {number} action
   * @param {number} ticks
   */
  #advance(action, ticks) {
    if (!this.#afterStep) return;
    const goesOn = this.#run("advance", this.#stepConfig, action, this.info.frameSkip, ticks);
    if (!goesOn) this.restore(this.#afterStep);
  }

  /**
   * @param {string} name
   * @param {Span} items
   */
  #run(name, items, a = 0, b = 0, c = 0) {
    return this.#exports[name](...this.#row, ...this.#shared, ...items, a, b, c);
  }

  /** @param {Span} span */
  #bytes(span) {
    return new Uint8Array(this.#memory.buffer, ...span);
  }

  /**
   * @param {number} length
   * @returns {Span}
   */
  #allocate(length) {
    const start = this.#end;
    this.#end += Math.ceil(length / 64) * 64;
    this.#reach(this.#end);
    return [start, length];
  }

  /** @param {number} end */
  #reach(end) {
    const lacking = end - this.#memory.buffer.byteLength;
    if (lacking > 0) this.#memory.grow(Math.ceil(lacking / PAGE));
  }
}
