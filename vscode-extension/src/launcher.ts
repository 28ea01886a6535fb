/** Small scripts that start the bundled `chattrail`, whose own path changes with every update. */

import { accessSync, constants, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import * as vscode from "vscode";
import { chattrail } from "./launch";
import { inform } from "./messages";

const WINDOWS = process.platform === "win32";
const NAME = WINDOWS ? "chattrail.cmd" : "chattrail";
const MARK = "Written by the Chattrail extension.";
const USUAL_FOLDERS = WINDOWS
  ? [join(homedir(), "AppData", "Local", "Microsoft", "WindowsApps")]
  : [
      join(homedir(), ".local", "bin"),
      join(homedir(), "bin"),
      "/opt/homebrew/bin",
      "/usr/local/bin",
    ];
const FALLBACK_FOLDER = join(homedir(), ".local", "bin");

export function installCli(context: vscode.ExtensionContext): void {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "."));
  const folder = USUAL_FOLDERS.find((each) => onPath.includes(each) && isWritable(each));
  const file = join(folder ?? FALLBACK_FOLDER, NAME);
  if (existsSync(file) && !isOurs(file))
    throw new Error(`${file} is another program, and was left as it is.`);
  write(context, file);
  if (folder) return void inform(`Installed ${file}. Try "chattrail list" in a terminal.`);
  context.environmentVariableCollection.append("PATH", delimiter + FALLBACK_FOLDER);
  void inform(
    `Installed ${file}. New terminals of this editor find it. For others, add ${FALLBACK_FOLDER} to PATH.`,
  );
}

/** A launcher outside the PATH, for other programs' configuration files. */
export function privateLauncher(context: vscode.ExtensionContext): string {
  const file = join(context.globalStorageUri.fsPath, NAME);
  write(context, file);
  return file;
}

/** Points the launchers that exist at this version. */
export function refreshLaunchers(context: vscode.ExtensionContext): void {
  for (const folder of [...USUAL_FOLDERS, FALLBACK_FOLDER, context.globalStorageUri.fsPath]) {
    const file = join(folder, NAME);
    if (existsSync(file) && isOurs(file)) write(context, file);
  }
}

function write(context: vscode.ExtensionContext, file: string): void {
  const { command, args } = chattrail(context);
  if (command === file) return;
  // cmd.exe reads its scripts in a legacy code page, which may not spell the user's name.
  const script = WINDOWS
    ? `@rem ${MARK}\r\n@"${command.replace(homedir(), "%USERPROFILE%")}" ${args.join(" ")} %*\r\n`
    : `#!/bin/sh\n# ${MARK}\nexec '${command.replaceAll("'", "'\\''")}' ${args.join(" ")} "$@"\n`;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, script, { mode: 0o755 });
}

function isOurs(file: string): boolean {
  return readFileSync(file).includes(MARK);
}

function isWritable(folder: string): boolean {
  try {
    accessSync(existsSync(folder) ? folder : dirname(folder), constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
