/** Finds, opens and closes the tabs that show a chat. */

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Server } from "./server";

export const TRANSCRIPT_VIEW_TYPE = "chattrail.transcript";

type TranscriptTab = vscode.Tab & { input: vscode.TabInputCustom };

export function openTab(
  uri: vscode.Uri,
  options: vscode.TextDocumentShowOptions & { background?: boolean },
): Thenable<unknown> {
  return vscode.commands.executeCommand("vscode.openWith", uri, TRANSCRIPT_VIEW_TYPE, options);
}

/** Returns the tabs of a URI's chat. Its id stands before the title in the path. */
export function tabsOfChat({ path }: vscode.Uri): TranscriptTab[] {
  const transcripts = allTabs().filter(isTranscript);
  return transcripts.filter(({ input }) => posix.dirname(input.uri.path) === posix.dirname(path));
}

export function otherTabsOfChat(uri: vscode.Uri): TranscriptTab[] {
  return tabsOfChat(uri).filter(({ input }) => input.uri.toString() !== uri.toString());
}

export function isTranscript(tab: vscode.Tab): tab is TranscriptTab {
  return tab.input instanceof vscode.TabInputCustom && tab.input.viewType === TRANSCRIPT_VIEW_TYPE;
}

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

/** Closes the transcripts, diffs and files of chats as they are forgotten or excluded. */
export function closeErasedTabs(server: Server): vscode.Disposable {
  // A server that has failed says so itself, and then no tab is known to be erased.
  return server.onDidChange(() => closeTabs(server).catch(() => undefined));
}

async function closeTabs(server: Server): Promise<void> {
  const uris = allTabs().flatMap(chatUris);
  if (uris.length === 0) return;
  const erased = new Set(await server.ask("erased", { uris }));
  const erasedTabs = allTabs().filter((tab) => chatUris(tab).some((uri) => erased.has(uri)));
  await vscode.window.tabGroups.close(erasedTabs, true);
}

function chatUris({ input }: vscode.Tab): string[] {
  let uris: vscode.Uri[] = [];
  if (input instanceof vscode.TabInputTextDiff) uris = [input.original, input.modified];
  if (input instanceof vscode.TabInputText || input instanceof vscode.TabInputCustom)
    uris = [input.uri];
  return uris.filter((uri) => uri.scheme === "chattrail").map((uri) => uri.toString());
}
