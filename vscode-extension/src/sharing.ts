/** Sends a document to the server only when a chat touched it and blame needs its text. */

import * as vscode from "vscode";
import type { LanguageClient, Middleware } from "vscode-languageclient/node";

export function sharingOnDemand(
  client: () => LanguageClient,
  isTouched: (uri: string) => Promise<boolean>,
): Middleware {
  const shared = new WeakSet<vscode.TextDocument>();
  const settings = () => vscode.workspace.getConfiguration("chattrail");

  async function share(document: vscode.TextDocument): Promise<boolean> {
    if (!shared.has(document) && !(await isTouched(document.uri.toString()))) return false;
    // Another request may have shared it while this one was asking.
    if (!shared.has(document) && !document.isClosed) {
      shared.add(document);
      const params = client().code2ProtocolConverter.asOpenTextDocumentParams(document);
      await client().sendNotification("textDocument/didOpen", params);
    }
    return true;
  }

  return {
    didOpen: () => Promise.resolve(),
    didChange: async (event, next) => {
      if (shared.has(event.document)) await next(event);
    },
    didClose: async (document, next) => {
      if (shared.delete(document)) await next(document);
    },
    provideHover: async (document, position, token, next) =>
      settings().get("hover") && (await share(document)) ? next(document, position, token) : null,
    provideCodeLenses: async (document, token, next) => {
      if (settings().get("codeLens") === "blocks" && !(await share(document))) return null;
      return next(document, token);
    },
  };
}
