// Finds and runs other programs. This file runs before `npm ci`, so it imports only Node.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { basename, delimiter, join } from "node:path";
import { ROOT, WINDOWS } from "./paths.mjs";

/** An error whose message is all that the user needs. */
export class ScriptError extends Error {}

/** Runs a script's body, and shows a ScriptError as one message, without a stack trace. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    console.error(`\nerror: ${error.message}`);
    process.exitCode = 1;
  }
}

/** Runs a program in the checkout, showing its output. */
export function run(program, args, options = {}) {
  check(program, args, spawn(program, args, { stdio: "inherit", ...options }));
}

/** Runs a program in the checkout and returns its output, which is shown only if it fails. */
export function runQuietly(program, args, options = {}) {
  const result = spawn(program, args, options);
  if (result.status !== 0) process.stderr.write(`${result.stdout ?? ""}${result.stderr ?? ""}`);
  check(program, args, result);
  return result.stdout;
}

export function succeeds(program, args) {
  return spawn(program, args, {}).status === 0;
}

/** Returns the path of the first of these programs that is on the PATH. */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const suffixes = WINDOWS ? [".exe", ".cmd"] : [""];
  return names
    .flatMap((name) => suffixes.map((suffix) => name + suffix))
    .flatMap((file) => folders.map((folder) => join(folder, file)))
    .find((path) => existsSync(path));
}

export function prependToPath(...folders) {
  process.env.PATH = [...folders, process.env.PATH].join(delimiter);
}

function spawn(program, args, { env, ...options }) {
  const path = findProgram(program) ?? program;
  const all = {
    cwd: ROOT,
    encoding: "utf8",
    env: { ...process.env, ...env },
    maxBuffer: Infinity,
    ...options,
  };
  // Windows starts batch files, such as npm's and the editors', only through a shell.
  if (path.endsWith(".cmd")) {
    return spawnSync([path, ...args].map((word) => `"${word}"`).join(" "), { ...all, shell: true });
  }
  return spawnSync(path, args, all);
}

function check(program, args, { error, status, signal }) {
  if (error) throw new ScriptError(`Could not start ${program}: ${error.message}`);
  if (status !== 0) {
    const command = [basename(program), ...args].join(" ");
    throw new ScriptError(`\`${command}\` ended with ${signal ?? `status ${status}`}.`);
  }
}
