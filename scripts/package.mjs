// Builds the wheel and a .vsix for each target into dist/. `npm run package -- TARGET` builds one.

import { statSync } from "node:fs";
import { relative } from "node:path";
import { DIST, ROOT } from "./lib/paths.mjs";
import { main } from "./lib/programs.mjs";
import { setUp } from "./lib/setup.mjs";
import { targetNamed, TARGETS } from "./lib/targets.mjs";

await main(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(TARGETS);
  const targets = names.map(targetNamed);
  setUp();
  const { buildVsix, buildWheel } = await import("./lib/vsix.mjs");
  report(buildWheel(DIST));
  for (const { name } of targets) report(buildVsix(name));
});

function report(path) {
  const megabytes = (statSync(path).size / 1e6).toFixed(1);
  console.log(`${megabytes.padStart(5)} MB  ${relative(ROOT, path)}`);
}
