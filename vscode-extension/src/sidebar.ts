/** The sidebar: the pinned chats and a few periods, their chats, and each chat's files. */

import * as vscode from "vscode";
import { errorMessage } from "./notifications";
import type { EmptyReason, FileRow, DisplayRow } from "./protocol";
import type { Server } from "./server";

const MAX_CHATS = 500;
const UNFINISHED = new vscode.ThemeIcon(
  "debug-pause",
  new vscode.ThemeColor("list.warningForeground"),
);

type Node =
  | { kind: "group"; name: string; rows: DisplayRow[] }
  | ({ kind: "chat" } & DisplayRow)
  | ({ kind: "file"; chat: string } & FileRow);

export class Sidebar implements vscode.TreeDataProvider<Node> {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("chattrail.chats", {
    treeDataProvider: this,
    canSelectMany: true,
  });

  constructor(private readonly server: Server) {
    const refresh = () => {
      this.changed.fire(undefined);
    };
    server.onDidChange(refresh);
    // "Today" and the ages grow stale while nothing else changes.
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused) refresh();
    });
  }

  async getChildren(node?: Node): Promise<Node[]> {
    switch (node?.kind) {
      case undefined:
        return this.groups();
      case "group":
        return node.rows.map((row) => ({ kind: "chat", ...row }));
      case "chat": {
        const files = await this.server.ask("fileRows", { id: node.id });
        return files.map((file) => ({ kind: "file", chat: node.id, ...file }));
      }
      case "file":
        return [];
    }
  }

  getTreeItem(node: Node): vscode.TreeItem {
    const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
    switch (node.kind) {
      case "group":
        return { id: `group ${node.name}`, label: node.name, collapsibleState: Expanded };
      case "chat":
        return {
          id: `chat ${node.id}`,
          label: node.title,
          description: node.description,
          tooltip: [node.title, node.description, node.detail].join("\n"),
          contextValue: node.pinned ? "chatPinned" : "chat",
          // A narrow sidebar cuts off the description, which says so in words.
          iconPath: node.unfinished ? UNFINISHED : undefined,
          collapsibleState: Collapsed,
          command: { title: "Open", command: "chattrail.openChat", arguments: [node.uri] },
        };
      case "file": {
        const link = { id: node.chat, path: node.path, message: node.message };
        return {
          label: node.name,
          description: node.description,
          tooltip: node.path,
          resourceUri: vscode.Uri.from({ scheme: "chattrail", path: `/${node.name}` }),
          iconPath: vscode.ThemeIcon.File,
          command: { title: "Open", command: "chattrail.openFile", arguments: [link] },
        };
      }
    }
  }

  private async groups(): Promise<Node[]> {
    const { rows, notice, empty } = await this.server
      .ask("rows", { scope: "project", limit: MAX_CHATS })
      .catch((error: unknown) => ({
        rows: [],
        notice: errorMessage(error),
        empty: "failed" as const,
      }));
    // The editor hides the text for an empty view while the view has a message.
    this.view.message = rows.length > 0 ? notice : undefined;
    await showEmptyState(empty);
    const names = new Set(rows.map((row) => row.group));
    return [...names].map((name) => ({
      kind: "group",
      name,
      rows: rows.filter((row) => row.group === name),
    }));
  }

  dispose(): void {
    this.view.dispose();
  }
}

/** Shows the `viewsWelcome` entry of package.json that explains an empty sidebar. */
function showEmptyState(state: EmptyReason | "failed" | null | undefined): Thenable<unknown> {
  return vscode.commands.executeCommand("setContext", "chattrail.empty", state);
}
