// Pins pyproject.toml's dependencies, with hashes. `npm run lock -- --upgrade` moves the pins.

import { UV } from "./lib/paths.mjs";
import { main, runQuietly } from "./lib/programs.mjs";
import { setUp } from "./lib/setup.mjs";

const OPTIONS = [
  ...["--all-extras", "--universal", "--python-version", "3.11", "--generate-hashes"],
  ...["--no-annotate", "--custom-compile-command", "npm run lock", ...process.argv.slice(2)],
];

function lock(file, ...options) {
  runQuietly(UV, [
    "pip",
    "compile",
    "pyproject.toml",
    ...OPTIONS,
    ...options,
    "--output-file",
    file,
  ]);
}

await main(() => {
  setUp();
  // What each .vsix carries.
  lock("requirements.txt");
  // The same versions, and the tools.
  lock("requirements-dev.txt", "--group", "dev", "--constraint", "requirements.txt");
  setUp();
});
