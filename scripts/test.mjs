// Installs what the checks need and runs them all. `npm test -- lint python` runs only some.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { installNeovim } from "./lib/conda.mjs";
import { EXTENSION, PYTHON, VENV_BIN } from "./lib/layout.mjs";
import { Failure, main, prependToPath, run } from "./lib/programs.mjs";
import { setUp } from "./lib/setup.mjs";
import { THIS_MACHINE } from "./lib/targets.mjs";

// On other systems, pytest skips the few tests whose program is missing.
const LINUX = process.platform === "linux";

const python = (...args) => run(PYTHON, ["-m", ...args]);
const npm = (...args) => run("npm", args, { cwd: EXTENSION });
const tool = (...args) => run("npm", ["exec", "--no", "--", ...args]);

const GROUPS = {
  lint: {
    ruff: () => python("ruff", "check"),
    "ruff format": () => python("ruff", "format", "--check"),
    mypy: () => python("mypy"),
    "import-linter": () => run(join(VENV_BIN, "lint-imports"), ["--no-logo"]),
    tsc: () => npm("run", "check"),
    ESLint: () => tool("eslint", "--max-warnings", "0"),
    Prettier: () => tool("prettier", "--check", "scripts/**/*.mjs"),
  },
  python: {
    ".vsix": () => run(process.execPath, ["scripts/vsix.mjs"]),
    pytest: () => {
      if (LINUX) prependToPath(installNeovim());
      // By file, so that a file's browser or installation is set up once.
      run(PYTHON, ["-m", "pytest", "-n", "2", "--dist", "loadfile"], {
        env: { CHATTRAIL_TEST_TARGETS: THIS_MACHINE },
      });
    },
  },
  editor: Object.fromEntries(
    readdirSync(join(EXTENSION, "test"))
      .filter((name) => name.endsWith(".test.mjs"))
      .map((name) => [`editor ${name}`, () => testInEditor(name)]),
  ),
};

await main(() => {
  const groups = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(GROUPS);
  const unknown = groups.find((group) => !Object.hasOwn(GROUPS, group));
  if (unknown) {
    throw new Failure(`Unknown group "${unknown}". Choose from ${Object.keys(GROUPS).join(", ")}.`);
  }
  setUp(programsFor(groups));

  const checks = groups.flatMap((group) => Object.entries(GROUPS[group]));
  const results = checks.map(([name, check]) => attempt(name, check));
  console.log();
  for (const { name, passed, seconds } of results) {
    console.log(`${passed ? "ok    " : "FAILED"} ${name} (${seconds} s)`);
  }
  if (results.some(({ passed }) => !passed)) process.exitCode = 1;
});

/** Playwright now and then loses a webview that is plainly there, so a file gets a second try. */
function testInEditor(name) {
  const once = () =>
    run(process.execPath, ["--test", "--test-reporter=spec", `test/${name}`], { cwd: EXTENSION });
  try {
    once();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.log(`\n${name} failed, and is run a second and last time.`);
    once();
  }
}

function programsFor(groups) {
  if (groups.includes("python") && LINUX) return ["chromium", "age"];
  return groups.includes("editor") ? ["chromium"] : [];
}

function attempt(name, check) {
  console.log(`\n== ${name}`);
  const start = performance.now();
  let passed = true;
  try {
    check();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    console.error(error.message);
    passed = false;
  }
  return { name, passed, seconds: Math.round((performance.now() - start) / 1000) };
}
