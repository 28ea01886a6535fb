/** Asking which chat or folder a command means, when its context does not say. */

import * as vscode from "vscode";
import { pickItem } from "./messages";
import type { Server } from "./server";

export async function chooseChat(server: Server): Promise<string | undefined> {
  const chosen = await vscode.window.showQuickPick(projectChats(server), {
    title: "Choose a Chat",
  });
  return chosen?.row.id;
}

export async function chooseChats(server: Server): Promise<string[] | undefined> {
  const chosen = await vscode.window.showQuickPick(projectChats(server), {
    title: "Choose Chats",
    canPickMany: true,
  });
  return chosen?.map(({ row }) => row.id);
}

export async function chooseProjectFolder(): Promise<vscode.WorkspaceFolder | undefined> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  if (folders.length === 0) throw new Error("Open a folder first.");
  return folders.length === 1 ? folders[0] : vscode.window.showWorkspaceFolderPick();
}

async function projectChats(server: Server): Promise<ReturnType<typeof pickItem>[]> {
  return (await server.ask("rows", { scope: "project" })).rows.map(pickItem);
}
