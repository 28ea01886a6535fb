// Folders as builds see them.

import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, posix } from "node:path";

/** Every file and link under a folder, as sorted relative paths with forward slashes. */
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
