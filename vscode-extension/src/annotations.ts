/** A column beside the code that names the chat behind each block, for the files one asks about. */

import * as vscode from "vscode";
import { complain, inform } from "./messages";
import type { Annotation } from "./protocol";
import type { Server } from "./server";

const REDRAW_DELAY_MS = 300;
const BLANK = "\u00a0";

export class Annotations {
  private readonly column = vscode.window.createTextEditorDecorationType({
    before: {
      width: "36ch",
      height: "100%",
      margin: "0 2ch -1px 0",
      color: new vscode.ThemeColor("editor.foreground"),
    },
  });
  private readonly shown = new WeakSet<vscode.TextDocument>();
  private readonly listeners: vscode.Disposable[];
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {
    this.listeners = [
      server.onDidChange(this.redrawSoon),
      vscode.window.onDidChangeVisibleTextEditors(this.redrawSoon),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (this.shown.has(document)) this.redrawSoon();
      }),
    ];
  }

  async toggle(document: vscode.TextDocument): Promise<void> {
    if (this.shown.delete(document)) {
      this.paint(document, []);
      return;
    }
    this.shown.add(document);
    const notice = await this.draw(document);
    if (!notice) return;
    this.shown.delete(document);
    void inform(notice);
  }

  private readonly redrawSoon = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      for (const { document } of vscode.window.visibleTextEditors) {
        if (this.shown.has(document)) this.draw(document).catch(complain);
      }
    }, REDRAW_DELAY_MS);
  };

  /** Returns the reason when there is nothing to draw. */
  private async draw(document: vscode.TextDocument): Promise<string> {
    const { version } = document;
    const asked = { uri: document.uri.toString(), text: document.getText() };
    const { blocks, notice } = await this.server.ask("annotations", asked);
    if (this.shown.has(document) && document.version === version) this.paint(document, blocks);
    return notice;
  }

  private paint(document: vscode.TextDocument, blocks: Annotation[]): void {
    // Every line gets a cell, or the code would no longer line up.
    const cells = Array.from({ length: blocks.length > 0 ? document.lineCount : 0 }, () => ({
      contentText: BLANK,
      backgroundColor: undefined as vscode.ThemeColor | undefined,
    }));
    const backgroundColor = new vscode.ThemeColor("editor.inactiveSelectionBackground");
    for (const { start, end, text } of blocks) {
      cells.fill({ contentText: BLANK, backgroundColor }, start, end);
      cells[start - 1] = { contentText: BLANK + text, backgroundColor };
    }
    const decorations = cells.map((before, line) => ({
      range: new vscode.Range(line, 0, line, 0),
      renderOptions: { before },
    }));
    for (const editor of vscode.window.visibleTextEditors) {
      if (editor.document === document) editor.setDecorations(this.column, decorations);
    }
  }

  dispose(): void {
    clearTimeout(this.timer);
    vscode.Disposable.from(this.column, ...this.listeners).dispose();
  }
}
