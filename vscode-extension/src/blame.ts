/** From code to its chats: the commands that ask about a line or a file. */

import * as vscode from "vscode";
import { openEdit } from "./jumps";
import { complain, inform, pickItem } from "./messages";
import type { Server } from "./server";
import type { Transcripts } from "./transcripts";

const button = (icon: string, tooltip: string) => ({
  iconPath: new vscode.ThemeIcon(icon),
  tooltip,
});
const VERSION = button("go-to-file", "Open the File as This Edit Left It");
const TODAY = button("git-compare", "Compare with Today's File");
const CHAT = button("comment-discussion", "Open the Chat");

export async function whyThisLine(server: Server, transcripts: Transcripts): Promise<void> {
  const { document, selection } = activeEditor();
  const start = selection.start.line + 1;
  // Selecting whole lines leaves the cursor on the next one, which is not meant.
  const end = Math.max(start, selection.end.line + (selection.end.character > 0 ? 1 : 0));
  const asked = { uri: document.uri.toString(), text: document.getText(), start, end };
  const { rows, notice } = await server.ask("why", asked);
  if (rows.length === 0) return void inform(notice);
  const chosen = await vscode.window.showQuickPick(rows.map(pickItem), {
    title: notice,
    matchOnDetail: true,
  });
  if (chosen) await transcripts.open(chosen.row.uri);
}

export async function fileHistory(
  server: Server,
  transcripts: Transcripts,
  file: vscode.Uri,
): Promise<void> {
  const name = vscode.workspace.asRelativePath(file);
  const edits = await server.ask("edits", { uri: file.toString() });
  if (edits.length === 0) return void inform(`No chat edited ${name}.`);
  const items = edits.map(({ row, edit }) => ({
    ...pickItem(row),
    edit,
    buttons: [VERSION, TODAY, CHAT],
  }));
  type Item = (typeof items)[number];
  const pick = vscode.window.createQuickPick<Item>();

  async function open({ row, edit }: Item, pressed?: vscode.QuickInputButton): Promise<void> {
    pick.hide();
    if (pressed === CHAT) return transcripts.open(row.uri);
    if (pressed !== VERSION) return openEdit(server, edit, pressed === TODAY ? "today" : "before");
    const { after } = await server.ask("versions", edit);
    await vscode.window.showTextDocument(vscode.Uri.parse(after));
  }

  pick.title = `Edits of ${name}, newest first`;
  pick.placeholder = "Choose an edit to see its diff";
  pick.matchOnDetail = true;
  pick.items = items;
  pick.onDidAccept(() => pick.selectedItems[0] && open(pick.selectedItems[0]).catch(complain));
  pick.onDidTriggerItemButton((event) => open(event.item, event.button).catch(complain));
  pick.onDidHide(() => {
    pick.dispose();
  });
  pick.show();
}

export function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error("Open a file first.");
  return editor;
}
