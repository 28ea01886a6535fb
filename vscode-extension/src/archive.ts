/** The commands that add chats to the archive or erase them from it. */

import * as vscode from "vscode";
import { confirm, offer, plural, showInfo } from "./notifications";
import { browseForFolder } from "./pickers";
import type { Server } from "./server";
import type { Transcripts } from "./transcripts";

export async function sync(server: Server, deep: boolean): Promise<void> {
  const title = deep ? "Looking for lost chats" : "Syncing chats";
  const { added, updated, problems } = await vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title },
    () => server.run("sync", { deep }),
  );
  const skipped =
    problems > 0 ? ` Skipped ${plural(problems, "record")} that could not be read.` : "";
  void showInfo(`Added ${plural(added, "chat")} and updated ${updated}.${skipped}`);
}

export async function forget(
  server: Server,
  transcripts: Transcripts,
  ids: string[],
): Promise<void> {
  const chats = await Promise.all(ids.map((id) => server.ask("describe", { id })));
  const titles = chats.map(({ title }) => title).join("\n");
  const detail = `${titles}\n\nThis permanently erases Chattrail's copy. Cursor's copy is not changed.`;
  if (!(await confirm(`Forget ${plural(ids.length, "chat")}?`, detail, "Forget"))) return;
  await server.ask("forget", { ids });
  transcripts.close(ids);
}

export async function excludeFolder(server: Server): Promise<void> {
  const folder = await browseForFolder("Exclude a Folder from the Archive");
  if (!folder) return;
  const detail =
    "Chattrail erases its copy of this folder's chats, and reads no new ones. " +
    "Cursor's copy is not changed. The settings file lists the excluded folders.";
  if (await confirm(`Exclude ${folder.path}?`, detail, "Exclude")) {
    await server.ask("exclude", { folder: folder.toString() });
  }
}

export async function linkMovedFolder(server: Server): Promise<void> {
  const moves = await server.ask("moves", {});
  if (moves.length === 0) {
    const text =
      "No folder seems to have moved here. To link one, add it to [links] in the settings.";
    return offer(text, "Open Settings File", "openSettingsFile");
  }
  for (const { question, ...folders } of moves) {
    if (await confirm("Link the moved folder?", question, "Link"))
      await server.ask("link", folders);
  }
}

export async function openSettingsFile(server: Server): Promise<void> {
  await vscode.window.showTextDocument(vscode.Uri.parse(await server.ask("settingsFile", {})));
}
