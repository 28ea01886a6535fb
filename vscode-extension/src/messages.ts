/** Showing text that may come from a chat, and so must stay plain text. */

import * as vscode from "vscode";
import type { Row } from "./protocol";

export function inform<T extends string>(text: string, ...choices: T[]): Thenable<T | undefined> {
  return vscode.window.showInformationMessage(withoutLinks(text), ...choices);
}

export function complain<T extends string>(
  error: unknown,
  ...choices: T[]
): Thenable<T | undefined> {
  return vscode.window.showErrorMessage(withoutLinks(`Chattrail: ${reasonOf(error)}`), ...choices);
}

export async function confirm(question: string, detail: string, action: string): Promise<boolean> {
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, action);
  return answer === action;
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function pickItem(row: Row): vscode.QuickPickItem & { row: Row } {
  return {
    row,
    label: withoutIcons(row.title),
    description: withoutIcons(row.description),
    detail: withoutIcons(row.detail),
  };
}

/** A notification turns `[text](command:…)` into a link that runs the command. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}

function withoutIcons(text: string): string {
  return text.replaceAll("$(", "$\u200b(");
}
