// Grove Guard rules, written by grovegym (format 1). In the tutorial's page, they replace all
// from "Settings" down to hpScale.
const COLS = 10, ROWS = 10;
const PATH = [[-1, 1], [7, 1], [7, 4], [2, 4], [2, 7], [8, 7], [8, 10]];
const START_GOLD = 120, START_LIVES = 20, WAVES = 10, MAX_LEVEL = 3;
const TOWERS = [
  { name: "Dart", info: "fast shots", cost: 50, range: 2.3, rate: 2.5, damage: 5, color: "#4fc3f7" },
  { name: "Cannon", info: "area damage", cost: 90, range: 2, rate: 0.7, damage: 20, splash: 1, color: "#ffb74d" },
  { name: "Frost", info: "slows enemies", cost: 70, range: 1.9, rate: 1.5, damage: 3, slow: 2, color: "#b39ddb" },
];
const ENEMIES = {
  runner: { hp: 18, speed: 1.3, reward: 4, lives: 1, size: 0.26, color: "#ef5350" },
  scout: { hp: 10, speed: 2.3, reward: 4, lives: 1, size: 0.2, color: "#ffee58" },
  brute: { hp: 75, speed: 0.75, reward: 12, lives: 3, size: 0.36, color: "#a1887f" },
};
function waveList(n) {
  return [
    [["runner", 8]],
    [["runner", 10]],
    [["runner", 2], ["scout", 1], ["runner", 2], ["scout", 1], ["runner", 2], ["scout", 1], ["runner", 2], ["scout", 1]],
    [["runner", 2], ["scout", 1], ["runner", 2], ["scout", 1], ["runner", 2], ["scout", 1], ["runner", 2], ["scout", 1], ["runner", 2]],
    [["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1], ["scout", 1], ["runner", 2], ["scout", 1], ["brute", 1], ["runner", 1], ["scout", 1], ["runner", 2], ["brute", 1], ["runner", 1]],
    [["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1], ["scout", 1], ["runner", 2], ["scout", 1], ["brute", 1], ["runner", 1], ["scout", 1], ["runner", 2], ["brute", 1], ["runner", 2], ["scout", 1]],
    [["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1], ["scout", 1], ["runner", 2], ["scout", 1], ["brute", 1], ["runner", 1], ["scout", 1], ["runner", 2], ["brute", 1], ["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1]],
    [["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1], ["scout", 1], ["runner", 2], ["scout", 1], ["brute", 1], ["runner", 1], ["scout", 1], ["runner", 2], ["brute", 1], ["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1], ["scout", 1], ["runner", 1]],
    [["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1], ["scout", 1], ["runner", 2], ["scout", 1], ["brute", 1], ["runner", 1], ["scout", 1], ["runner", 2], ["brute", 1], ["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1], ["scout", 1], ["runner", 2], ["scout", 1]],
    [["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1], ["scout", 1], ["runner", 2], ["scout", 1], ["brute", 1], ["runner", 1], ["scout", 1], ["runner", 2], ["brute", 1], ["runner", 2], ["scout", 1], ["runner", 1], ["brute", 1], ["scout", 1], ["runner", 2], ["scout", 1], ["brute", 1], ["runner", 1]],
  ][n - 1].flatMap(([kind, count]) => Array(count).fill(kind));
}
const hpScale = (n) => Math.pow(1.33, n - 1);

// The tutorial's code has every rule in force.
