/** Text for VS Code's own views and messages. */

import * as vscode from "vscode";
import { moment } from "./figures";

export { dollars, plural, tokens } from "./figures";

export function clock(seconds: number): string {
  return moment(seconds, vscode.env.language);
}

/** Notifications and pickers turn `[a](b)` into a link and `$(a)` into an icon. */
export function inert(text: string): string {
  return text.replace(/(?<=[\]$])\(/g, "\u200b(");
}

export function reason(error: unknown): string {
  return inert(error instanceof Error ? error.message : String(error));
}
