// Runs the benchmark on the Python that the .vsix ships. `-- --help` lists its options.

import { join } from "node:path";
import { installPython } from "./lib/conda.mjs";
import { CACHE } from "./lib/paths.mjs";
import { main, run } from "./lib/programs.mjs";
import { installPythonPackages, setUp } from "./lib/setup.mjs";
import { PYTHON_VERSION } from "./lib/targets.mjs";

await main(() => {
  setUp();
  const venv = join(CACHE, `venv-${PYTHON_VERSION}`);
  const python = installPythonPackages(installPython(PYTHON_VERSION), venv);
  run(python, ["-m", "tests.benchmarks", ...process.argv.slice(2)]);
});
