/** The statistics panel, which hosts a page that the server renders. */

import * as vscode from "vscode";
import type { Scope } from "./protocol";
import type { Server } from "./server";

const SCOPES: (vscode.QuickPickItem & { scope: Scope })[] = [
  { scope: "project", label: "This Project" },
  { scope: "all", label: "All Projects" },
];

export async function showStatistics(server: Server): Promise<void> {
  const chosen = vscode.workspace.workspaceFolders
    ? await vscode.window.showQuickPick(SCOPES, { title: "Statistics of" })
    : SCOPES[1];
  if (!chosen) return;
  const html = await server.ask("statistics", { scope: chosen.scope });
  const title = `Chat Statistics: ${chosen.label}`;
  const panel = vscode.window.createWebviewPanel(
    "chattrail.statistics",
    title,
    vscode.ViewColumn.Active,
    {
      localResourceRoots: [],
    },
  );
  panel.webview.html = html;
}
