/** Closes the transcripts, diffs and files of chats that were forgotten or excluded. */

import * as vscode from "vscode";
import type { Server } from "./server";

export function closeErasedTabs(server: Server): vscode.Disposable {
  // A server that has failed says so itself, and then no tab is known to be erased.
  return server.onDidChange(() => closeTabs(server).catch(() => undefined));
}

async function closeTabs(server: Server): Promise<void> {
  const tabs = () => vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  const uris = tabs().flatMap(chatUris);
  if (uris.length === 0) return;
  const erased = new Set(await server.ask("erased", { uris }));
  const doomed = tabs().filter((tab) => chatUris(tab).some((uri) => erased.has(uri)));
  await vscode.window.tabGroups.close(doomed, true);
}

function chatUris({ input }: vscode.Tab): string[] {
  let uris: vscode.Uri[] = [];
  if (input instanceof vscode.TabInputTextDiff) uris = [input.original, input.modified];
  if (input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom)
    uris = [input.uri];
  return uris.filter((uri) => uri.scheme === "chattrail").map((uri) => uri.toString());
}
