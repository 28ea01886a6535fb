// Runs test files in one process, where they can share editors. The arguments name the files, such
// as `search` for search.test.mjs. Without any, all files run.

import { readdirSync } from "node:fs";
import { ScriptError, main } from "../../scripts/lib/programs.mjs";

const SUFFIX = ".test.mjs";

await main(async () => {
  const all = readdirSync(new URL(".", import.meta.url))
    .filter((file) => file.endsWith(SUFFIX))
    .map((file) => file.slice(0, -SUFFIX.length))
    .sort();
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : all;
  const unknown = chosen.find((name) => !all.includes(name));
  if (unknown) {
    throw new ScriptError(`There is no test file "${unknown}". Choose from ${all.join(", ")}.`);
  }
  // As one module, because node:test runs the `after` hooks as soon as it has no test left.
  const imports = chosen.map((name) => `import "${new URL(name + SUFFIX, import.meta.url)}";`);
  await import(`data:text/javascript,${encodeURIComponent(imports.join(""))}`);
});
