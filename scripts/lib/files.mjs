// File operations for builds. This file runs before `npm ci`, so it imports only Node.

import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";
import { ROOT } from "./paths.mjs";

/** Lists every file and link under a folder, as sorted relative paths with forward slashes. */
export function filesUnder(folder, prefix = "") {
  return readdirSync(join(folder, prefix), { withFileTypes: true })
    .flatMap((entry) =>
      entry.isDirectory() ? filesUnder(folder, `${prefix}${entry.name}/`) : [prefix + entry.name],
    )
    .sort();
}

/** Adds a folder's files to a zip, with their modes and without entries for folders. */
export function addToZip(zip, folder, prefix = ".") {
  for (const file of filesUnder(folder)) {
    zip.addLocalFile(join(folder, file), dirname(posix.join(prefix, file)));
  }
}

/** Calls `work` with an empty folder that is removed afterwards. */
export function inScratchFolder(work) {
  const folder = mkdtempSync(join(tmpdir(), "chattrail-build-"));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Calls `work`, unless the file `stamp` says that it last finished with these same inputs. */
export function whenChanged(stamp, inputs, work) {
  const hash = createHash("sha256");
  for (const input of inputs) hash.update(readFileSync(join(ROOT, input)));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  work();
  writeFileSync(stamp, digest);
}
