/** Pinning a chat. */

import * as vscode from "vscode";
import type { Server } from "./server";

/** Asks for a note and pins the chat. For a pinned chat, this edits its note. */
export async function pinChat(server: Server, id: string): Promise<void> {
  const chat = await server.ask("describe", { id });
  const note = await vscode.window.showInputBox({
    title: `${chat.pinned ? "Note on" : "Pin"} “${chat.title}”`,
    placeHolder: "A note, if you like. Searches find it",
    value: chat.note,
  });
  if (note !== undefined) await server.run("pin", { id, note });
}
