/** Transcript tabs: each hosts the page that the server renders, and passes its messages on. */

import * as vscode from "vscode";
import { openEdit, openFile } from "./navigation";
import { showError, errorMessage } from "./notifications";
import type { Server } from "./server";

export const TRANSCRIPT_VIEW_TYPE = "chattrail.transcript";

type PageMessage =
  | { type: "part"; request: unknown; params: Record<string, unknown> }
  | { type: "openFile"; chat: string; path: string; line: number | null; message: number | null }
  | { type: "openEdit"; chat: string; message: number; edit: number; against: "before" | "today" }
  | { type: "openChat"; chat: string }
  | { type: "action"; name: string };

const ACTIONS = new Map([
  ["export", "chattrail.exportChat"],
  ["pin", "chattrail.pinChat"],
  ["unpin", "chattrail.unpinChat"],
  ["continue", "chattrail.continueChat"],
  ["openInCursor", "chattrail.openInCursor"],
]);

interface Tab {
  id: string;
  uri: vscode.Uri;
}

export class Transcripts implements vscode.CustomReadonlyEditorProvider {
  private readonly tabs = new Map<vscode.WebviewPanel, Tab>();
  private previewing: { before: vscode.Tab[]; editor: vscode.TextEditor | undefined } | undefined;
  private lastPreview = Promise.resolve();

  constructor(private readonly server: Server) {
    server.onDidChange(() => {
      for (const panel of this.tabs.keys()) void panel.webview.postMessage({ type: "changed" });
    });
  }

  /** The id of the chat in the active tab. */
  get active(): string | undefined {
    return [...this.tabs].find(([panel]) => panel.active)?.[1].id;
  }

  /** Opens a chat at the URI's message with the URI's words marked, in its tab if it has one. */
  async open(uri: string, options: vscode.TextDocumentShowOptions = {}): Promise<void> {
    const { id, message, words } = await this.server.ask("place", { uri });
    const [panel, tab] = [...this.tabs].find(([, each]) => each.id === id) ?? [];
    const target = tab?.uri ?? vscode.Uri.parse(uri);
    const placement = { preview: false, viewColumn: panel?.viewColumn, ...options };
    await vscode.commands.executeCommand(
      "vscode.openWith",
      target,
      TRANSCRIPT_VIEW_TYPE,
      placement,
    );
    if (message !== null)
      await panel?.webview.postMessage({ type: "reveal", message, query: words });
  }

  async preview(uri: string): Promise<void> {
    this.previewing ??= { before: allTabs(), editor: vscode.window.activeTextEditor };
    const show = () => this.open(uri, { preview: true, preserveFocus: true });
    await (this.lastPreview = this.lastPreview.then(show).catch((error) => void showError(error)));
  }

  /** Ends the previews, and opens the chat that the user chose. */
  async openChosen(uri: string): Promise<void> {
    this.previewing = undefined;
    await this.lastPreview;
    await this.open(uri);
  }

  /** Puts the window back as it was before the previews. */
  async endPreview(): Promise<void> {
    if (!this.previewing) return;
    const { before, editor } = this.previewing;
    this.previewing = undefined;
    await this.lastPreview;
    const previews = allTabs().filter((tab) => tab.isPreview && !before.includes(tab));
    await vscode.window.tabGroups.close(previews, true);
    if (editor) await vscode.window.showTextDocument(editor.document, editor.viewColumn, true);
  }

  close(ids: string[]): void {
    for (const [panel, { id }] of this.tabs) if (ids.includes(id)) panel.dispose();
  }

  openCustomDocument(uri: vscode.Uri): vscode.CustomDocument {
    return { uri, dispose: () => undefined };
  }

  async resolveCustomEditor(
    { uri }: vscode.CustomDocument,
    panel: vscode.WebviewPanel,
  ): Promise<void> {
    const key = uri.toString();
    const { webview } = panel;
    const closed = new vscode.CancellationTokenSource();
    panel.onDidDispose(() => {
      closed.cancel();
      this.tabs.delete(panel);
    });
    const [{ id }, html] = await Promise.all([
      this.server.ask("place", { uri: key }),
      this.server.ask("transcript", { uri: key }),
    ]);
    if (closed.token.isCancellationRequested) return;
    this.tabs.set(panel, { id, uri });
    webview.options = { enableScripts: true, localResourceRoots: [] };
    webview.onDidReceiveMessage((message: PageMessage) =>
      this.handleMessage(id, webview, message).catch(showError),
    );
    webview.html = html;
  }

  private async handleMessage(
    id: string,
    webview: vscode.Webview,
    message: PageMessage,
  ): Promise<unknown> {
    switch (message.type) {
      case "part": {
        const outcome = await this.server.ask("part", { id, params: message.params }).then(
          (result) => ({ result }),
          (error: unknown) => ({ error: errorMessage(error) }),
        );
        return webview.postMessage({ type: "part", request: message.request, ...outcome });
      }
      case "openFile": {
        const { chat, path, line } = message;
        return openFile(this.server, { id: chat, path, line, message: message.message });
      }
      case "openEdit": {
        const { chat, edit, against } = message;
        return openEdit(this.server, { id: chat, message: message.message, edit }, against);
      }
      case "openChat":
        return this.open((await this.server.ask("describe", { id: message.chat })).uri);
      case "action": {
        const command = ACTIONS.get(message.name);
        return command && vscode.commands.executeCommand(command, { id });
      }
    }
  }
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}
