/** The commands that show a report: the recap, the statistics, and the details for a bug report. */

import * as vscode from "vscode";
import { errorMessage, showJson } from "./notifications";
import type { ProjectScope } from "./protocol";
import type { Server } from "./server";

const RECAP_CHATS = 10;
const SCOPES: (vscode.QuickPickItem & { scope: ProjectScope })[] = [
  { scope: "project", label: "This Project" },
  { scope: "all", label: "All Projects" },
];

export async function showRecap(server: Server): Promise<void> {
  const html = await server.ask("recapPage", { limit: RECAP_CHATS });
  const panel = vscode.window.createWebviewPanel(
    "chattrail.recap",
    "Where You Left Off",
    vscode.ViewColumn.Active,
    {
      enableScripts: true,
      enableCommandUris: ["chattrail.openChat", "chattrail.continueChat"],
      localResourceRoots: [],
    },
  );
  panel.webview.html = html;
}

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
    { localResourceRoots: [] },
  );
  panel.webview.html = html;
}

/** Shows versions and the server's status. It holds no chat text, and needs no working server. */
export async function showBugReport(
  context: vscode.ExtensionContext,
  server: Server,
): Promise<void> {
  const { version } = context.extension.packageJSON as { version: string };
  await showJson({
    extension: version,
    editor: `${vscode.env.appName} ${vscode.version}`,
    platform: `${process.platform}-${process.arch}`,
    remote: vscode.env.remoteName ?? null,
    server: await server.run("status", {}).catch((error: unknown) => ({
      failure: errorMessage(error),
      stderr: server.stderr.trim().split("\n"),
    })),
  });
}
