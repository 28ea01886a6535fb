// Builds one .vsix in a checkout that is already set up: node scripts/vsix.mjs [target]

import { main } from "./lib/programs.mjs";
import { buildVsix } from "./lib/vsix.mjs";

await main(() => console.log(buildVsix(process.argv[2])));
