// Runs the benchmark. `npm run benchmark -- --help` lists its options.

import { PYTHON } from "./lib/paths.mjs";
import { main, run } from "./lib/programs.mjs";
import { setUp } from "./lib/setup.mjs";

await main(() => {
  setUp();
  run(PYTHON, ["-m", "tests.benchmarks", ...process.argv.slice(2)]);
});
