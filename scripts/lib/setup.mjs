// Makes a fresh clone ready to build. This file runs before `npm ci`, so it imports only Node.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { whenChanged } from "./files.mjs";
import { PYTHON, ROOT, VENV, WINDOWS } from "./paths.mjs";
import { ScriptError, findProgram, runQuietly, succeeds } from "./programs.mjs";

const PYTHONS = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11"];
const SUITABLE_PYTHON = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))";

/**
 * Installs the Python and npm packages of the lock files, and those `programs` that are missing.
 * Each program's name is also that of its Debian package.
 */
export function setUp(programs = []) {
  const python = existsSync(VENV) ? PYTHON : PYTHONS.find(isSuitablePython);
  const absent = ["git", ...programs].filter((name) => !findProgram(name));
  const missing = [
    ...(hasSuitableNode() ? [] : [`Node.js 20.19 or later (this is ${process.version})`]),
    ...(python ? [] : ["Python 3.11 or later, with its venv module"]),
    ...(findProgram("micromamba") ? [] : ["micromamba, for Python and editors from conda-forge"]),
    ...(canUseApt() ? [] : absent.map((name) => `${name} (on Debian: apt-get install ${name})`)),
  ];
  if (missing.length > 0) {
    const list = missing.map((item) => `\n  - ${item}`).join("");
    throw new ScriptError(
      `Install these, put them on the PATH, and run this command again:${list}`,
    );
  }
  if (absent.length > 0) installWithApt(absent);
  // Some containers set this, and then each of the tests' processes compiles all that it imports.
  delete process.env.PYTHONDONTWRITEBYTECODE;
  installPythonPackages(python);
  installNodePackages();
}

function isSuitablePython(name) {
  return succeeds(name, ["-c", SUITABLE_PYTHON]);
}

function hasSuitableNode() {
  return process.versions.node.localeCompare("20.19", "en", { numeric: true }) >= 0;
}

function canUseApt() {
  if (WINDOWS || !findProgram("apt-get")) return false;
  return process.getuid() === 0 || succeeds("sudo", ["--non-interactive", "true"]);
}

function installWithApt(packages) {
  console.error(`Installing ${packages.join(", ")} with apt`);
  const sudo = process.getuid() === 0 ? [] : ["sudo", "--non-interactive"];
  const [program, ...prefix] = [...sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"];
  runQuietly(program, [...prefix, "update"]);
  runQuietly(program, [...prefix, "install", "--yes", "--no-install-recommends", ...packages]);
}

function installPythonPackages(python) {
  whenChanged(join(VENV, ".stamp"), ["pyproject.toml", "requirements-dev.txt"], () => {
    console.error("Installing Python packages into .venv");
    if (!existsSync(VENV)) runQuietly(python, ["-m", "venv", VENV]);
    const install = ["-m", "pip", "install", "--no-deps"];
    runQuietly(PYTHON, [...install, "--require-hashes", "--requirement", "requirements-dev.txt"]);
    runQuietly(PYTHON, [...install, "--no-build-isolation", "--editable", "."]);
  });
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
