/** Shows messages to the user. Their text may come from a chat, so it never becomes a link. */

import * as vscode from "vscode";

export function showInfo<T extends string>(text: string, ...choices: T[]): Thenable<T | undefined> {
  return vscode.window.showInformationMessage(withoutLinks(text), ...choices);
}

/** Shows a message with one button, which runs one of our commands. */
export function offer(text: string, button: string, command: string, ...args: unknown[]): void {
  void showInfo(text, button).then(
    (pressed) => pressed && vscode.commands.executeCommand(`chattrail.${command}`, ...args),
  );
}

export function showError<T extends string>(
  error: unknown,
  ...choices: T[]
): Thenable<T | undefined> {
  return vscode.window.showErrorMessage(
    withoutLinks(`Chattrail: ${errorMessage(error)}`),
    ...choices,
  );
}

export async function confirm(question: string, detail: string, action: string): Promise<boolean> {
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, action);
  return answer === action;
}

/** Shows the title in the status bar until the work has ended. */
export function withProgress<T>(title: string, work: Promise<T>): Thenable<T> {
  return vscode.window.withProgress(
    { location: vscode.ProgressLocation.Window, title },
    () => work,
  );
}

/** Opens a value as JSON in an unsaved document, for the user to copy. */
export async function showJson(value: unknown): Promise<void> {
  const content = JSON.stringify(value, null, 2);
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language: "json", content }),
  );
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function plural(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** Breaks up `[text](command:…)`, which a notification would turn into a link that runs it. */
function withoutLinks(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}
