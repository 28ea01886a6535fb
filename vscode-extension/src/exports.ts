/** The export commands: they ask for a format and a destination, and report what was written. */

import * as vscode from "vscode";
import { confirm, plural, showInfo } from "./notifications";
import { browseForFolder, chooseProjectFolder } from "./pickers";
import type { DetailName, ExportArgs, Exported, FormatName } from "./protocol";
import { exportToRemoteFolder } from "./remote-export";
import type { Server } from "./server";

const FORMATS: (vscode.QuickPickItem & { format: FormatName })[] = [
  { format: "md", label: "Markdown", description: "to read, or to keep in a repository" },
  { format: "html", label: "HTML", description: "a self-contained page" },
  { format: "json", label: "JSON", description: "for scripts" },
  { format: "jsonl", label: "JSONL", description: "one message per line, for analysis" },
  { format: "txt", label: "Text" },
];

type Chats = Pick<ExportArgs, "ids" | "scope">;

export async function exportToFile(server: Server, id: string): Promise<void> {
  const format = await chooseFormat();
  if (!format) return;
  const { fileStem } = await server.ask("describe", { id });
  const project = vscode.workspace.workspaceFolders?.[0]?.uri;
  const chosen = await vscode.window.showSaveDialog({
    title: "Export Chat",
    defaultUri: project && vscode.Uri.joinPath(project, `${fileStem}.${format}`),
  });
  if (!chosen) return;
  // The dialog has asked before replacing the file it names, but not one with a suffix added.
  const force = chosen.path.endsWith(`.${format}`);
  const file = force ? chosen : chosen.with({ path: `${chosen.path}.${format}` });
  await write(
    server,
    { ids: [id], format, force },
    vscode.Uri.joinPath(file, ".."),
    file.path.split("/").at(-1),
  );
}

export async function exportToFolder(server: Server, chats: Chats): Promise<void> {
  if (chats.ids?.length === 0) return void showInfo("There are no chats to export.");
  const format = await chooseFormat();
  const folder = format && (await chooseExportFolder());
  if (folder) await write(server, { ...chats, format }, folder);
}

export async function toggleAutoExport(server: Server): Promise<void> {
  const project = await chooseProjectFolder();
  if (!project) return;
  const folder = project.uri.toString();
  if (await server.ask("autoExport", { folder })) {
    await server.ask("setAutoExport", { folder });
    return void showInfo(`Auto-export is off for ${project.name}. The files it wrote remain.`);
  }
  const out = await chooseExportFolder(project);
  if (!out) return;
  await server.ask("setAutoExport", { folder, out: out.toString() });
  void showInfo(
    `Auto-export is on: the chats of ${project.name} are kept up to date in ${vscode.workspace.asRelativePath(out)}.`,
  );
}

/** Exports into `folder`, or into its file `name`, and asks before replacing the user's files. */
async function write(
  server: Server,
  request: Omit<ExportArgs, "out">,
  folder: vscode.Uri,
  name?: string,
): Promise<void> {
  const settings = vscode.workspace.getConfiguration("chattrail.export");
  const options = {
    detail: settings.get<DetailName>("detail"),
    redact: settings.get<boolean>("redact"),
    ...request,
  };
  const progress = {
    location: vscode.ProgressLocation.Notification,
    title: "Exporting chats",
    cancellable: true,
  };
  const exported = await vscode.window.withProgress(progress, (_, token) => {
    const into = (local: vscode.Uri): Promise<Exported> =>
      server.run(
        "export",
        { ...options, out: vscode.Uri.joinPath(local, name ?? "").fsPath },
        token,
      );
    return folder.scheme === "file"
      ? into(folder)
      : exportToRemoteFolder(folder, `.${request.format}`, into);
  });

  const { files, masked, skipped } = exported;
  if (skipped.length > 0) {
    const question = `Replace ${plural(skipped.length, "file")} that Chattrail did not write, or that you have edited?`;
    const names = skipped.map((path) => path.split(/[\\/]/).at(-1)).join("\n");
    if (await confirm(question, names, "Replace"))
      return write(server, { ...request, force: true }, folder, name);
  }
  if (files.length === 0) return void showInfo("Nothing was exported.");
  const out = vscode.Uri.joinPath(folder, name ?? "");
  const secrets = masked > 0 ? ` Masked ${plural(masked, "secret")}.` : "";
  const text = `Exported ${name ? "the chat" : plural(files.length, "chat")} to ${vscode.workspace.asRelativePath(out)}.`;
  void showInfo(text + secrets, name ? "Open" : "Show").then(
    (pressed) => pressed && showExported(out, pressed),
  );
}

function showExported(out: vscode.Uri, how: "Open" | "Show"): Thenable<unknown> {
  const reveal = vscode.workspace.getWorkspaceFolder(out) ? "revealInExplorer" : "revealFileInOS";
  return vscode.commands.executeCommand(how === "Open" ? "vscode.open" : reveal, out);
}

async function chooseFormat(): Promise<FormatName | undefined> {
  return (await vscode.window.showQuickPick(FORMATS, { title: "Export as" }))?.format;
}

async function chooseExportFolder(
  project = vscode.workspace.workspaceFolders?.[0],
): Promise<vscode.Uri | undefined> {
  if (project) {
    const suggested = { label: "$(folder) exports", description: `in ${project.name}` };
    const chosen = await vscode.window.showQuickPick(
      [suggested, { label: "$(folder-opened) Another Folder…" }],
      { title: "Export to" },
    );
    if (!chosen) return undefined;
    if (chosen === suggested) return vscode.Uri.joinPath(project.uri, "exports");
  }
  return browseForFolder("Export to", project);
}
