/** Small scripts that start the bundled `chattrail`, whose own path changes with every update. */

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import * as vscode from "vscode";
import { chattrail } from "./launch";
import { inform } from "./messages";

const WINDOWS = process.platform === "win32";
const NAME = WINDOWS ? "chattrail.cmd" : "chattrail";
const MARK = "Written by the Chattrail extension.";
const WRITTEN = "launchers";
const USUAL_FOLDER = join(homedir(), ".local", "bin");
/** Folders of the user's own, so that no password is needed and no other user is affected. */
const FOLDERS = [
  USUAL_FOLDER,
  join(homedir(), "bin"),
  join(homedir(), "AppData", "Local", "Microsoft", "WindowsApps"),
];

export function installCli(context: vscode.ExtensionContext): void {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, NAME));
  const found = FOLDERS.map((folder) => join(folder, NAME)).find((file) => onPath.includes(file));
  const file = found ?? join(USUAL_FOLDER, NAME);
  if (existsSync(file) && !isOurs(file)) {
    throw new Error(`${file} is another program, and was left as it is.`);
  }
  write(context, file);
  if (found) return void inform(`Installed ${file}. Try "chattrail list" in a terminal.`);
  context.environmentVariableCollection.append("PATH", delimiter + USUAL_FOLDER);
  void inform(
    `Installed ${file}. This editor's new terminals find it. For others, add its folder to PATH.`,
  );
}

/** A launcher outside the PATH, for other programs' configuration files. */
export function privateLauncher(context: vscode.ExtensionContext): string {
  const file = join(context.globalStorageUri.fsPath, NAME);
  write(context, file);
  return file;
}

/** Points the launchers that this editor wrote at this version. */
export function refreshLaunchers(context: vscode.ExtensionContext): void {
  for (const file of written(context)) {
    if (existsSync(file) && isOurs(file)) write(context, file);
  }
}

function write(context: vscode.ExtensionContext, file: string): void {
  const { command, args } = chattrail(context);
  if (command === file) return;
  // cmd.exe reads its scripts in a legacy code page, which may not spell the user's name.
  const script = WINDOWS
    ? `@rem ${MARK}\r\n@"${withHomeVariable(command)}" ${args.join(" ")} %*\r\n`
    : `#!/bin/sh\n# ${MARK}\nexec '${command.replaceAll("'", "'\\''")}' ${args.join(" ")} "$@"\n`;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, script, { mode: 0o755 });
  void context.globalState.update(WRITTEN, [...new Set([...written(context), file])]);
}

/** The editor spells a drive letter in lower case, and Windows in upper. */
function withHomeVariable(path: string): string {
  const home = join(homedir(), "/");
  const isInside = path.toLowerCase().startsWith(home.toLowerCase());
  return isInside ? join("%USERPROFILE%", path.slice(home.length)) : path;
}

function written(context: vscode.ExtensionContext): string[] {
  return context.globalState.get<string[]>(WRITTEN, []);
}

function isOurs(file: string): boolean {
  return readFileSync(file).includes(MARK);
}
