/** Opens the code that a chat refers to: a file at the current line, or an edit as a diff. */

import * as vscode from "vscode";
import { showInfo } from "./notifications";
import type { EditArgs, Jump, JumpArgs } from "./protocol";
import type { Server } from "./server";

export async function openFile(server: Server, link: JumpArgs): Promise<void> {
  const { uri, line, notice } = await resolveLink(server, link);
  if (notice) void showInfo(notice);
  if (!uri) return;
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.parse(uri), { selection });
}

export async function openEdit(
  server: Server,
  edit: EditArgs,
  against: "before" | "today",
): Promise<void> {
  const { name, path, before, after, whole } = await server.ask("versions", edit);
  const extent = whole ? "" : ", changed passages only";
  if (against === "before") {
    await showDiff(before, after, `${name} (before ↔ after the edit${extent})`);
    return;
  }
  const today = await resolveLink(server, { id: edit.id, message: edit.message, path });
  if (today.uri && !today.notice)
    await showDiff(after, today.uri, `${name} (after the edit${extent} ↔ today)`);
  else void showInfo(`${name} is gone, so there is nothing to compare the edit with.`);
}

/** Returns where a link leads today. The server cannot read a remote file, so we send its text. */
async function resolveLink(server: Server, link: JumpArgs): Promise<Jump> {
  const jump = await server.ask("jump", link);
  if (!jump.uri || !jump.needsText) return jump;
  const uri = vscode.Uri.parse(jump.uri);
  if (!(await exists(uri))) return server.ask("jump", { ...link, gone: true });
  return vscode.workspace.openTextDocument(uri).then(
    (document) => server.ask("jump", { ...link, text: document.getText() }),
    () => jump, // An image or a folder has no text, and opens as it is.
  );
}

export async function exists(uri: vscode.Uri): Promise<boolean> {
  return vscode.workspace.fs.stat(uri).then(
    () => true,
    () => false,
  );
}

async function showDiff(left: string, right: string, title: string): Promise<void> {
  await vscode.commands.executeCommand(
    "vscode.diff",
    vscode.Uri.parse(left),
    vscode.Uri.parse(right),
    title,
  );
}
