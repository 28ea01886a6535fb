/** Draws a column beside the code that names the chat that wrote each block. */

import * as vscode from "vscode";
import { showError, showInfo } from "./notifications";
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
  private readonly annotated = new WeakSet<vscode.TextDocument>();
  private readonly listeners: vscode.Disposable[];
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {
    this.listeners = [
      server.onDidChange(this.redrawSoon),
      vscode.window.onDidChangeVisibleTextEditors(this.redrawSoon),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (this.annotated.has(document)) this.redrawSoon();
      }),
    ];
  }

  async toggle(document: vscode.TextDocument): Promise<void> {
    if (this.annotated.delete(document)) {
      this.decorate(document, []);
      return;
    }
    this.annotated.add(document);
    const notice = await this.draw(document);
    if (!notice) return;
    this.annotated.delete(document);
    void showInfo(notice);
  }

  private readonly redrawSoon = (): void => {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      for (const { document } of vscode.window.visibleTextEditors) {
        if (this.annotated.has(document)) this.draw(document).catch(showError);
      }
    }, REDRAW_DELAY_MS);
  };

  /** Fetches and draws the annotations. Returns the reason if there are none, or else "". */
  private async draw(document: vscode.TextDocument): Promise<string> {
    const { version } = document;
    const params = { uri: document.uri.toString(), text: document.getText() };
    const { blocks, notice } = await this.server.ask("annotations", params);
    if (this.annotated.has(document) && document.version === version)
      this.decorate(document, blocks);
    return notice;
  }

  private decorate(document: vscode.TextDocument, blocks: Annotation[]): void {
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
