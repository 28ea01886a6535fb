// Doing slow work again only when its inputs have changed.

import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./layout.mjs";

/** Calls `work`, unless the file `stamp` says that it last finished with these same inputs. */
export function whenChanged(stamp, inputs, work) {
  const hash = createHash("sha256");
  for (const input of inputs) hash.update(readFileSync(join(ROOT, input)));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  work();
  writeFileSync(stamp, digest);
}
