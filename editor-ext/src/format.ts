/** Figures as the sidecar writes them: `~` marks an estimate, and no price is never zero. */

import * as vscode from "vscode";

export function tokens(count: number, estimated = false): string {
  const [size, unit] = count >= 999_500 ? [count / 1e6, "M"] : [count / 1e3, "k"];
  const figure = count < 1000 ? String(count) : size.toFixed(size < 100 ? 1 : 0) + unit;
  return (estimated ? "~" : "") + figure;
}

export function dollars(amount: number | null | undefined, estimated = false): string {
  if (amount == null) return "unpriced";
  const size = Math.abs(amount);
  const sign = amount < 0 ? "-" : "";
  if (size > 0 && size < 0.0001) return `${sign}<$0.0001`;
  return `${estimated ? "~" : ""}${sign}$${size.toFixed(size >= 0.1 || size === 0 ? 2 : 4)}`;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function clock(seconds: number): string {
  const time = new Date(seconds * 1000);
  const today = time.toDateString() === new Date().toDateString();
  return time.toLocaleString(vscode.env.language, {
    timeStyle: "short",
    dateStyle: today ? undefined : "short",
  });
}

/** Notifications and pickers turn `[a](b)` into a link and `$(a)` into an icon. */
export function inert(text: string): string {
  return text.replace(/(?<=[\]$])\(/g, "\u200b(");
}

export function reason(error: unknown): string {
  return inert(error instanceof Error ? error.message : String(error));
}
