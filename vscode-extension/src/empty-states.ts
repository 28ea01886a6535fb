/** What to say and offer when there are no chats. The words are the sidebar's, in package.json. */

import * as vscode from "vscode";
import manifest from "../package.json";
import { showInfo } from "./notifications";
import type { EmptyReason, ProjectScope } from "./protocol";
import type { Server } from "./server";

/** A line such as `[Label](command:id?argument)`, which the sidebar draws as a button. */
const BUTTON = /^\[(.+)\]\(command:([^?]+)\??(.*)\)$/m;

export interface EmptyState {
  text: string;
  button: string;
  press: () => Thenable<unknown>;
}

export function emptyState(reason: EmptyReason | "failed"): EmptyState {
  const { contents = "" } =
    manifest.contributes.viewsWelcome.find(({ when }) => when.endsWith(` ${reason}`)) ?? {};
  const [, button = "", command = "", argument] = BUTTON.exec(contents) ?? [];
  const args: unknown[] = argument ? [JSON.parse(decodeURIComponent(argument))] : [];
  return {
    text: contents.split("\n")[0] ?? "",
    button,
    press: () => vscode.commands.executeCommand(command, ...args),
  };
}

/** Returns whether there are chats. If there are none, says why and offers what to do. */
export async function checkForChats(server: Server, scope: ProjectScope): Promise<boolean> {
  const { empty } = await server.ask("rows", { scope, limit: 1 });
  if (!empty) return true;
  const { text, button, press } = emptyState(empty);
  void showInfo(text, button).then((pressed) => pressed && press());
  return false;
}
