/** Ticks the walkthrough's steps that no command of ours completes. */

import * as vscode from "vscode";

const ticked = new Set<string>();

export function tick(context: vscode.ExtensionContext, step: "sidecar" | "cover" | "agent"): void {
  if (ticked.has(step)) return;
  ticked.add(step);
  void vscode.commands.executeCommand("setContext", `ctxsieve.done.${step}`, true);
  // VS Code loads walkthroughs lazily, and ignores a context key that was set before then.
  // This command records the step even when it throws because they are still loading.
  vscode.commands
    .executeCommand("welcome.markStepComplete", `${context.extension.id}#start#${step}`)
    .then(undefined, () => undefined);
}
