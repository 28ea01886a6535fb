/** Sends a document to the server only when a chat touched it and blame needs its text. */

import * as vscode from "vscode";
import type { LanguageClient, Middleware } from "vscode-languageclient/node";

/** Returns middleware that holds back each document until a hover or a lens needs it. */
export function syncOnDemand(
  client: () => LanguageClient,
  isTouched: (uri: string) => Promise<boolean>,
): Middleware {
  const sent = new WeakSet<vscode.TextDocument>();
  const settings = () => vscode.workspace.getConfiguration("chattrail");

  async function sendIfTouched(document: vscode.TextDocument): Promise<boolean> {
    if (!sent.has(document) && !(await isTouched(document.uri.toString()))) return false;
    // Another request may have sent it while this one was asking.
    if (!sent.has(document) && !document.isClosed) {
      sent.add(document);
      const params = client().code2ProtocolConverter.asOpenTextDocumentParams(document);
      await client().sendNotification("textDocument/didOpen", params);
    }
    return true;
  }

  return {
    didOpen: () => Promise.resolve(),
    didChange: async (event, next) => {
      if (sent.has(event.document)) await next(event);
    },
    didClose: async (document, next) => {
      if (sent.delete(document)) await next(document);
    },
    provideHover: async (document, position, token, next) =>
      settings().get("hover") && (await sendIfTouched(document))
        ? next(document, position, token)
        : null,
    provideCodeLenses: async (document, token, next) => {
      if (settings().get("codeLens") === "blocks" && !(await sendIfTouched(document))) return null;
      return next(document, token);
    },
  };
}
