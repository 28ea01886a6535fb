/** Opens or continues a chat in Cursor. Its commands are private, so the clipboard is the fallback. */

import * as vscode from "vscode";
import { showInfo } from "./notifications";
import type { Server } from "./server";

export async function openInCursor(server: Server, id: string): Promise<void> {
  const { title, inCursor } = await server.ask("describe", { id });
  if (inCursor && (await tryCommand("composer.openComposer", id))) return;
  await vscode.env.clipboard.writeText(title);
  void showInfo(
    "This window cannot open the chat in Cursor's panel. Its title is on the clipboard.",
  );
}

export async function continueChat(server: Server, id: string): Promise<void> {
  const text = await server.ask("digest", { id });
  // Never `workbench.action.chat.open`: in VS Code it sends the text.
  const draft = {
    partialState: { text, richText: text, unifiedMode: "agent" },
    openInNewTab: true,
  };
  if (await tryCommand("composer.createNew", draft)) return;
  await vscode.env.clipboard.writeText(text);
  void showInfo("A summary of the chat is on the clipboard. Paste it into a new chat.");
}

/** Runs a command if the editor has it. Returns whether it succeeded. */
async function tryCommand(command: string, argument: unknown): Promise<boolean> {
  if (!(await vscode.commands.getCommands(true)).includes(command)) return false;
  return vscode.commands.executeCommand(command, argument).then(
    () => true,
    () => false,
  );
}
