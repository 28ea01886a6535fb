/** Exports into a folder that the server cannot reach, such as one in a remote window. */

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { exists } from "./navigation";

const { fs } = vscode.workspace;

/**
 * Runs the export on a local copy of the files that it could touch, then copies the changes back.
 * That way the server still decides which files it may replace.
 */
export async function exportToRemoteFolder<T>(
  folder: vscode.Uri,
  suffix: string,
  exportInto: (localCopy: vscode.Uri) => Promise<T>,
): Promise<T> {
  const localCopy = vscode.Uri.file(await mkdtemp(join(tmpdir(), "chattrail-")));
  const isRelevant = (name: string) => name.endsWith(suffix) || name.startsWith(".chattrail");
  try {
    const before = await readFiles(folder, isRelevant);
    for (const [name, data] of before)
      await fs.writeFile(vscode.Uri.joinPath(localCopy, name), data);
    const result = await exportInto(localCopy);
    const after = await readFiles(localCopy, isRelevant);
    for (const [name, data] of after) {
      if (!before.get(name)?.equals(data))
        await fs.writeFile(vscode.Uri.joinPath(folder, name), data);
    }
    for (const name of before.keys()) {
      if (!after.has(name)) await fs.delete(vscode.Uri.joinPath(folder, name));
    }
    return result;
  } finally {
    await rm(localCopy.fsPath, { recursive: true, force: true });
  }
}

async function readFiles(
  folder: vscode.Uri,
  isRelevant: (name: string) => boolean,
): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  for (const [name, type] of (await exists(folder)) ? await fs.readDirectory(folder) : []) {
    if (!isRelevant(name)) continue;
    if (type & vscode.FileType.SymbolicLink) {
      // It may have come with the repository, and writing through it could reach any file.
      throw new Error(`${name} in ${folder.path} is a link. Export to another folder.`);
    }
    if (type === vscode.FileType.File) {
      files.set(name, Buffer.from(await fs.readFile(vscode.Uri.joinPath(folder, name))));
    }
  }
  return files;
}
