// Plays the episodes in a packed bundle, and prints digests of what they come to.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

import { openBundle } from "../../envs/grovegym/web/bundle.js";

const bundle = await openBundle(readFileSync(0, "utf8"));
const outcomes = [];
for (const { game: index, seed, actions, byTicks } of bundle.data) {
  const game = await bundle.game(index);
  const [states, masks] = [createHash("sha256"), createHash("sha256")];
  game.reset(seed);
  states.update(game.snapshot());
  for (const action of actions) {
    masks.update(game.mask());
    if (byTicks) game.act(action);
    else game.step(action);
    while (game.inStep) game.tick(3);
    states.update(game.snapshot());
  }
  const picture = Buffer.from(game.draw(81, 61)).toString("base64");
  outcomes.push({ states: states.digest("hex"), masks: masks.digest("hex"), picture });
}
console.log(JSON.stringify(outcomes));
