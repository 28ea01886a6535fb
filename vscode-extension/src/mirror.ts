/** Exporting into a folder that the server cannot reach, such as one in a remote window. */

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { exists } from "./jumps";

const { fs } = vscode.workspace;

/**
 * Runs the export on a local copy of the files that it could touch, then carries its changes over.
 * The server so keeps to its rules about which files it may replace.
 */
export async function exportThroughMirror<T>(
  folder: vscode.Uri,
  suffix: string,
  exportInto: (mirror: vscode.Uri) => Promise<T>,
): Promise<T> {
  const mirror = vscode.Uri.file(await mkdtemp(join(tmpdir(), "chattrail-")));
  const matters = (name: string) => name.endsWith(suffix) || name.startsWith(".chattrail");
  try {
    const before = await readFiles(folder, matters);
    for (const [name, data] of before) await fs.writeFile(vscode.Uri.joinPath(mirror, name), data);
    const result = await exportInto(mirror);
    const after = await readFiles(mirror, matters);
    for (const [name, data] of after) {
      if (!before.get(name)?.equals(data))
        await fs.writeFile(vscode.Uri.joinPath(folder, name), data);
    }
    for (const name of before.keys()) {
      if (!after.has(name)) await fs.delete(vscode.Uri.joinPath(folder, name));
    }
    return result;
  } finally {
    await rm(mirror.fsPath, { recursive: true, force: true });
  }
}

async function readFiles(
  folder: vscode.Uri,
  matters: (name: string) => boolean,
): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  for (const [name, type] of (await exists(folder)) ? await fs.readDirectory(folder) : []) {
    if (!matters(name)) continue;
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
