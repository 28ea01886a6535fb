// Makes a fresh clone ready to build. This file runs before `npm ci`, so it imports only Node.

import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { createInterface } from "node:readline/promises";
import { whenChanged } from "./files.mjs";
import { PYTHON, ROOT, VENV } from "./paths.mjs";
import { ScriptError, findProgram, runQuietly, succeeds } from "./programs.mjs";

const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];
const SUITABLE_PYTHON = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))";

/** Installs the Python and npm packages of the lock files. */
export function setUp() {
  const python = existsSync(VENV) ? PYTHON : PYTHONS.find(isSuitablePython);
  requireInstalled([
    ...(hasSuitableNode() ? [] : [`Node.js 20.19 or later (this is ${process.version})`]),
    ...(python ? [] : ["Python 3.11 or later, with its venv module"]),
    ...(findProgram("git") ? [] : ["git"]),
  ]);
  // Some containers set this, and then each of the tests' processes compiles all that it imports.
  delete process.env.PYTHONDONTWRITEBYTECODE;
  installPythonPackages(python, VENV);
  installNodePackages();
}

function isSuitablePython(name) {
  return succeeds(name, ["-c", SUITABLE_PYTHON]);
}

function hasSuitableNode() {
  return process.versions.node.localeCompare("20.19", "en", { numeric: true }) >= 0;
}

/** Installs with apt those of the programs that are missing, if it may. Returns any still missing. */
export async function installPrograms(names) {
  const missing = names.filter((name) => !findProgram(name));
  if (missing.length === 0 || !findProgram("apt-get")) return missing;
  const isRoot = process.getuid() === 0;
  if (!isRoot && !(await maySudo(`install ${missing.join(" and ")} with apt`))) return missing;

  console.error(`Installing ${missing.join(", ")} with apt`);
  const apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get"];
  const [program, ...prefix] = isRoot ? apt : ["sudo", ...apt];
  runQuietly(program, [...prefix, "update"]);
  runQuietly(program, [...prefix, "install", "--yes", "--no-install-recommends", ...missing]);
  return [];
}

/** Fails with one message that lists whatever is missing. */
export function requireInstalled(missing) {
  if (missing.length === 0) return;
  const list = missing.map((item) => `\n  - ${item}`).join("");
  throw new ScriptError(`Install these, put them on the PATH, and run this command again:${list}`);
}

async function maySudo(purpose) {
  if (!findProgram("sudo")) return false;
  if (process.env.CI) return true;
  if (!process.stdin.isTTY) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`Use sudo to ${purpose}? [y/N] `);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Makes a virtual environment with the project and its locked tools. Returns its Python. */
export function installPythonPackages(python, venv) {
  const inside = join(venv, relative(VENV, PYTHON));
  whenChanged(join(venv, ".stamp"), ["pyproject.toml", "requirements-dev.txt"], () => {
    console.error(`Installing Python packages into ${relative(ROOT, venv)}`);
    if (!existsSync(venv)) runQuietly(python, ["-m", "venv", venv]);
    const install = ["-m", "pip", "install", "--no-deps"];
    runQuietly(inside, [...install, "--require-hashes", "--requirement", "requirements-dev.txt"]);
    runQuietly(inside, [...install, "--no-build-isolation", "--editable", "."]);
  });
  return inside;
}

function installNodePackages() {
  const modules = join(ROOT, "node_modules");
  // `npm ci` begins by emptying the folder, which is slow and breaks a build that is running.
  const command = existsSync(modules) ? "install" : "ci";
  whenChanged(join(modules, ".stamp"), ["package-lock.json"], () => {
    console.error("Installing npm packages");
    runQuietly("npm", [command, "--ignore-scripts", "--include=dev"]);
  });
}
