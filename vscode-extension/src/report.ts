/** What a bug report needs. It holds no chat text, and works when the server does not. */

import * as vscode from "vscode";
import { reasonOf } from "./messages";
import type { Server } from "./server";

export async function reportBug(context: vscode.ExtensionContext, server: Server): Promise<void> {
  const { version } = context.extension.packageJSON as { version: string };
  const report = {
    extension: version,
    editor: `${vscode.env.appName} ${vscode.version}`,
    platform: `${process.platform}-${process.arch}`,
    remote: vscode.env.remoteName ?? null,
    server: await server.run("status", {}).catch((error: unknown) => ({
      failure: reasonOf(error),
      stderr: server.stderr.trim().split("\n"),
    })),
  };
  const content = JSON.stringify(report, null, 2);
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: "json", content }),
  );
}
