/** Which program is Chattrail on this machine. */

import { existsSync, readFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import * as vscode from "vscode";

export interface Program {
  command: string;
  args: string[];
}

/** The `chattrail` command. Throws with the reason when this package cannot provide one. */
export function chattrail(context: vscode.ExtensionContext): Program {
  const chosen = vscode.workspace.getConfiguration("chattrail").get<string>("serverPath");
  if (chosen) {
    if (!isAbsolute(chosen) || !existsSync(chosen)) {
      throw new Error(`chattrail.serverPath is not the absolute path of a program: ${chosen}`);
    }
    return { command: chosen, args: [] };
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

/** One of its servers, reading the places that the user chose. */
export function serverProgram(context: vscode.ExtensionContext, name: "lsp" | "mcp"): Program {
  const { command, args } = chattrail(context);
  const places = vscode.workspace.getConfiguration("chattrail").get<string[]>("cursorDirs", []);
  return { command, args: [...args, name, ...places.flatMap((place) => ["--cursor-dir", place])] };
}
