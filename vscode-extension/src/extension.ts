/** The entry point: builds the views, and holds the table of commands. */

import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import { Annotations } from "./annotations";
import { excludeFolder, forget, openSettingsFile, sync } from "./archive";
import { activeEditor, fileHistory, whyThisLine } from "./blame";
import { exportToFile, exportToFolder, toggleAutoExport } from "./exports";
import { continueChat, openInCursor } from "./handover";
import { openFile } from "./jumps";
import { installCli, refreshLaunchers } from "./launcher";
import { Mcp } from "./mcp";
import { complain, inform } from "./messages";
import { chooseChat, chooseChats } from "./picks";
import type { JumpArgs, Scope } from "./protocol";
import { reportBug } from "./report";
import { Search } from "./search";
import { Server } from "./server";
import { Sidebar } from "./sidebar";
import { showStatistics } from "./statistics";
import { TRANSCRIPT, Transcripts } from "./transcripts";

/** What a menu passes: a sidebar node, or the URI of a tab or file. */
type Clicked = { id?: string } | undefined;

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = (running = new Server(context));
  const transcripts = new Transcripts(server);
  const annotations = new Annotations(server);
  const mcp = new Mcp(context);

  const onChat = (action: (id: string) => unknown) => async (clicked: Clicked) => {
    const id = clicked?.id ?? transcripts.active ?? (await chooseChat(server));
    if (id) await action(id);
  };
  const fileOf = (given?: vscode.Uri | string) =>
    typeof given === "string" ? vscode.Uri.parse(given) : (given ?? activeEditor().document.uri);
  const idsOf = (selection?: Clicked[]) => selection?.flatMap((node) => node?.id ?? []);
  const search = (scope: Scope, file?: vscode.Uri) => {
    new Search(server, transcripts, scope, file).show();
  };

  const commands: Record<string, (...args: never[]) => unknown> = {
    searchChats: (scope: unknown) => search(scope === "all" ? "all" : "project"),
    toggleScope: () => Search.current?.toggleScope(),
    chatsAboutFile: (file?: vscode.Uri) => search("project", fileOf(file)),
    openChat: (uri: string) => transcripts.open(uri),
    openFile: (link: JumpArgs) => openFile(server, link),

    whyThisLine: () => whyThisLine(server, transcripts),
    fileHistory: (file?: vscode.Uri | string) => fileHistory(server, transcripts, fileOf(file)),
    toggleAnnotations: () => annotations.toggle(activeEditor().document),

    exportChat: onChat((id) => exportToFile(server, id)),
    exportSelected: async (_: Clicked, selection?: Clicked[]) => {
      const ids = idsOf(selection) ?? (await chooseChats(server));
      if (ids) await exportToFolder(server, { ids });
    },
    exportProject: () => exportToFolder(server, { scope: "project" }),
    exportSearch: async () => {
      if (!Search.latest)
        throw new Error("Search first; this exports the latest search's results.");
      await exportToFolder(server, { ids: idsOf((await server.ask("rows", Search.latest)).rows) });
    },
    exportAll: () => exportToFolder(server, { scope: "all" }),
    toggleAutoExport: () => toggleAutoExport(server),

    openInCursor: onChat((id) => openInCursor(server, id)),
    continueChat: onChat((id) => continueChat(server, id)),
    explainChat: onChat(async (id) => void inform((await server.ask("describe", { id })).reason)),
    forgetChat: (clicked: Clicked, selection?: unknown) =>
      Array.isArray(selection)
        ? forget(server, transcripts, idsOf(selection as Clicked[]) ?? [])
        : onChat((id) => forget(server, transcripts, [id]))(clicked),
    excludeFolder: () => excludeFolder(server),
    syncNow: () => sync(server, false),
    findLostChats: () => sync(server, true),
    openSettingsFile: () => openSettingsFile(server),

    showStatistics: () => showStatistics(server),
    toggleMcp: () => mcp.toggle(),
    installCli: () => installCli(context),
    reportBug: () => reportBug(context, server),
    restartServer: () => server.restart(),
  };

  context.subscriptions.push(
    annotations,
    mcp,
    new Sidebar(server),
    vscode.window.registerCustomEditorProvider(TRANSCRIPT, transcripts, {
      // Readers go to a file and back all the time, and a page loaded anew is slow to return.
      webviewOptions: { retainContextWhenHidden: true },
    }),
    vscode.workspace.onDidChangeWorkspaceFolders(explained(() => mcp.refresh())),
    vscode.workspace.onDidChangeConfiguration(
      explained(async (event) => {
        const changed = (name: string) => event.affectsConfiguration(`chattrail.${name}`);
        if (changed("serverPath") || changed("cursorDirs")) {
          server.restart();
          mcp.refresh();
        } else if (changed("hover") || changed("codeLens")) {
          await server.sendOptions();
        }
      }),
    ),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`chattrail.${name}`, explained(run)),
    ),
  );
  void explained(() => {
    mcp.refresh();
    refreshLaunchers(context);
  })();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** Shows a failure as one sentence. A request that the user cancelled is none. */
function explained<Args extends unknown[]>(
  run: (...args: Args) => unknown,
): (...args: Args) => Promise<void> {
  return async (...args) => {
    try {
      await run(...args);
    } catch (error) {
      if (!isCancellation(error)) void complain(error);
    }
  };
}

function isCancellation(error: unknown): boolean {
  return error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled;
}
