/** The command that undoes a chat: the user ticks its files, and they change in one edit. */

import * as vscode from "vscode";
import { exists } from "./navigation";
import { plural, showError, showInfo } from "./notifications";
import { withoutIcons } from "./pickers";
import type { RestoreArgs, RestoreRow } from "./protocol";
import type { Server } from "./server";
import { allTabs } from "./tabs";

const PREVIEW_SCHEME = "chattrail-restore";

const MODES = [
  {
    mode: "undo",
    label: "Undo only this chat's changes",
    detail: "Later work in the same files stays.",
  },
  {
    mode: "before",
    label: "Restore the files as they were before the chat",
    detail: "Later work in those files is replaced.",
  },
] as const;

/** A file as it is now. It has no document if it does not exist, or is not text. */
interface CurrentFile {
  uri: vscode.Uri;
  exists: boolean;
  document?: vscode.TextDocument;
  text: string | null;
}

type Item = vscode.QuickPickItem & { change?: { today: CurrentFile; text: string | null } };

export async function restoreChat(server: Server, id: string): Promise<void> {
  const chosen = await vscode.window.showQuickPick(MODES, { title: "Undo This Chat" });
  if (!chosen) return;
  const items = await listChanges(server, { id, mode: chosen.mode });
  if (items.length === 0) return void showInfo("No file holds a change of this chat.");
  const changes = (await chooseFiles(items, chosen.label)).flatMap((item) => item.change ?? []);
  if (changes.length === 0) return;

  const edit = new vscode.WorkspaceEdit();
  for (const { today, text } of changes) {
    const { uri, document } = today;
    if ((await readCurrent(uri)).text !== today.text)
      throw new Error(`${vscode.workspace.asRelativePath(uri)} changed meanwhile. Try again.`);
    if (text === null) edit.deleteFile(uri);
    else if (document) edit.replace(uri, new vscode.Range(0, 0, document.lineCount, 0), text);
    else edit.createFile(uri, { contents: Buffer.from(text) });
  }
  if (!(await vscode.workspace.applyEdit(edit, { isRefactoring: true })))
    throw new Error("The editor could not apply the edit.");
  // Undo works in a file that the edit touched.
  const kept = changes.filter(({ text }) => text !== null);
  const shown = kept.find(({ today }) => today.document) ?? kept[0];
  if (shown) await vscode.window.showTextDocument(shown.today.uri, { preview: false });
  void showInfo(`Restored ${plural(changes.length, "file")}. Undo takes it back.`);
}

/** Returns an item for each file that would change, and then those that cannot be restored. */
async function listChanges(server: Server, args: RestoreArgs): Promise<Item[]> {
  // The first answer names the files. They may be unsaved or remote, so we send their text.
  const uris = (await server.ask("restoreRows", args)).flatMap((row) => row.uri ?? []);
  const files = new Map<string, CurrentFile>();
  for (const uri of uris) files.set(uri, await readCurrent(vscode.Uri.parse(uri)));
  const today = [...files].map(([uri, { text }]) => ({ uri, text }));

  const ready: Item[] = [];
  const refused: Item[] = [];
  for (const row of await server.ask("restoreRows", { ...args, today })) {
    const file = files.get(row.uri ?? "");
    const item = { label: withoutIcons(row.name), detail: withoutIcons(row.reason) };
    if (file?.exists && !file.document) refused.push({ ...item, detail: "It is not a text file." });
    else if (!file || !row.complete) refused.push(item);
    else if (row.text !== file.text)
      ready.push({
        ...item,
        description: verb(row, file),
        change: { today: file, text: row.text },
      });
  }
  const heading = { label: "cannot be restored", kind: vscode.QuickPickItemKind.Separator };
  const warned = refused.map((item) => ({ ...item, label: `$(warning) ${item.label}` }));
  return warned.length > 0 ? [...ready, heading, ...warned] : ready;
}

function verb(row: RestoreRow, today: CurrentFile): string {
  if (row.text === null) return "delete";
  return today.exists ? "change" : "bring back";
}

async function readCurrent(uri: vscode.Uri): Promise<CurrentFile> {
  if (!(await exists(uri))) return { uri, exists: false, text: null };
  return vscode.workspace.openTextDocument(uri).then(
    (document) => ({ uri, exists: true, document, text: document.getText() }),
    () => ({ uri, exists: true, text: null }),
  );
}

/** Shows the list, with the diff of the file that is highlighted, and returns the ticked items. */
async function chooseFiles(items: Item[], title: string): Promise<readonly Item[]> {
  const texts = new Map<string, string>();
  const provider = vscode.workspace.registerTextDocumentContentProvider(PREVIEW_SCHEME, {
    provideTextDocumentContent: (uri) => texts.get(uri.toString()),
  });
  const listId = Date.now(); // The editor keeps a closed document's text for a while.

  async function showDiff({ label, change }: Item): Promise<void> {
    if (!change) return;
    const sides = [change.today.text, change.text].map((text, side) => {
      const uri = change.today.uri.with({ scheme: PREVIEW_SCHEME, query: `${listId}.${side}` });
      texts.set(uri.toString(), text ?? "");
      return uri;
    });
    const options = { preview: true, preserveFocus: true };
    const name = `${label} (today ↔ restored)`;
    await vscode.commands.executeCommand("vscode.diff", ...sides, name, options);
  }

  const pick = vscode.window.createQuickPick<Item>();
  let lastDiff = Promise.resolve();
  const preview = (item?: Item) => {
    if (item)
      lastDiff = lastDiff.then(() => showDiff(item)).catch((error) => void showError(error));
  };
  pick.title = title;
  pick.placeholder = "Tick the files to restore. Move through the list to see each diff";
  pick.canSelectMany = pick.ignoreFocusOut = true;
  pick.items = items;
  pick.selectedItems = items.filter((item) => item.change);
  pick.onDidChangeActive(([item]) => preview(item));
  const ticked = await new Promise<readonly Item[]>((resolve) => {
    pick.onDidAccept(() => resolve(pick.selectedItems));
    pick.onDidHide(() => resolve([]));
    pick.show();
    preview(items[0]);
  });
  pick.dispose();
  await lastDiff;
  await vscode.window.tabGroups.close(allTabs().filter(isPreview), true);
  provider.dispose();
  return ticked;
}

function isPreview({ input }: vscode.Tab): boolean {
  return input instanceof vscode.TabInputTextDiff && input.modified.scheme === PREVIEW_SCHEME;
}
