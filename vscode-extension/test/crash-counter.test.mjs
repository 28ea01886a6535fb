// When a crashed server is started again. These tests need no editor.

import { buildSync } from "esbuild";
import assert from "node:assert/strict";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const SECOND = 1000;
const HOUR = 3600 * SECOND;

const source = fileURLToPath(new URL("../src/crash-counter.ts", import.meta.url));
const [{ text }] = buildSync({ entryPoints: [source], write: false }).outputFiles;

test("a server that crashes four times in quick succession is left stopped", async () => {
  const decisions = await decisionsAfter([SECOND, SECOND, SECOND, SECOND]);
  assert.deepEqual(decisions, ["restart", "restart", "restart", "giveUp"]);
});

test("a server that crashes once an hour is always started again", async () => {
  assert.deepEqual(await decisionsAfter(Array(10).fill(HOUR)), Array(10).fill("restart"));
});

test("a healthy run resets the count of crashes", async () => {
  const decisions = await decisionsAfter([SECOND, SECOND, SECOND, HOUR, SECOND, SECOND, SECOND]);
  assert.deepEqual(decisions, [...Array(6).fill("restart"), "giveUp"]);
});

/** Returns what the counter decides after each of a series of runs that end in a crash. */
async function decisionsAfter(runLengths) {
  const { CrashCounter } = await import(`data:text/javascript,${encodeURIComponent(text)}`);
  const counter = new CrashCounter();
  let now = HOUR;
  return runLengths.map((length) => {
    counter.recordStart(now);
    return counter.recordCrash((now += length));
  });
}
