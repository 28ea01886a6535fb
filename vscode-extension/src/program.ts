/** Finds the `chattrail` program: the bundled one, or the one that the settings name. */

import { existsSync, readFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as vscode from "vscode";

export interface Program {
  command: string;
  args: string[];
}

/** Returns the command line of `chattrail`. Throws if the setting or the platform is wrong. */
export function findProgram(context: vscode.ExtensionContext): Program {
  const serverPath = vscode.workspace.getConfiguration("chattrail").get<string>("serverPath");
  if (serverPath) {
    if (!isAbsolute(serverPath) || !existsSync(serverPath)) {
      throw new Error(`chattrail.serverPath is not the absolute path of a program: ${serverPath}`);
    }
    return { command: serverPath, args: [] };
  }
  const runtime = context.asAbsolutePath("runtime");
  const packaged = readFileSync(join(runtime, "target"), "utf8").trim();
  const needed = process.platform === "win32" ? "win32-x64" : `${process.platform}-${process.arch}`;
  if (packaged !== needed) {
    throw new Error(`This package is for ${packaged}. Install chattrail-${needed}.vsix instead.`);
  }
  const python = process.platform === "win32" ? "python.exe" : join("bin", "python3");
  // Without -I, a project's own modules or PYTHONPATH could stand in for ours.
  return { command: join(runtime, python), args: ["-I", "-m", "chattrail"] };
}

/** Returns the command line of the language server or the MCP server, with the user's settings. */
export function serverProgram(context: vscode.ExtensionContext, name: "lsp" | "mcp"): Program {
  const { command, args } = findProgram(context);
  const cursorDirs = vscode.workspace.getConfiguration("chattrail").get<string[]>("cursorDirs", []);
  return { command, args: [...args, name, ...cursorDirs.flatMap((dir) => ["--cursor-dir", dir])] };
}
