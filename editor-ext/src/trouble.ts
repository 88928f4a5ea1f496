/** What to say, and what to offer, in each state where the sidecar is not running. */

import * as vscode from "vscode";
import type { State } from "./sidecar";

interface Trouble {
  status: string;
  message: string;
  /** Each button's command and arguments. */
  offers: Record<string, [string, ...unknown[]]>;
}

const SET_PATH: [string, string] = ["workbench.action.openSettings", "ctxsieve.path"];

const TROUBLES: Record<Exclude<State["name"], "running">, Trouble> = {
  starting: {
    status: "starting",
    message: "ctxsieve is starting.",
    offers: { "Show Log": ["ctxsieve.showLog"] },
  },
  installing: {
    status: "installing",
    message: "ctxsieve is being installed.",
    offers: { "Show Log": ["ctxsieve.showLog"] },
  },
  untrusted: {
    status: "off in Restricted Mode",
    message: "ctxsieve does not run in a workspace that you have not trusted.",
    offers: { "Manage Trust": ["workbench.trust.manage"] },
  },
  missing: {
    status: "not installed",
    message:
      "The ctxsieve sidecar is not installed. The extension can install its own copy, " +
      "which needs Python 3.11 or later, or else uv, and downloads its dependencies.",
    offers: { Install: ["ctxsieve.install"], "Set Path": SET_PATH },
  },
  "no-python": {
    status: "needs Python",
    message:
      "ctxsieve needs Python 3.11 or later, and found none. Install that, or install uv, " +
      "which then fetches a Python for ctxsieve alone. Then choose Try Again.",
    offers: {
      "Get uv": [
        "vscode.open",
        vscode.Uri.parse("https://docs.astral.sh/uv/getting-started/installation/"),
      ],
      "Get Python": ["vscode.open", vscode.Uri.parse("https://www.python.org/downloads/")],
      "Try Again": ["ctxsieve.install"],
    },
  },
  failed: {
    status: "stopped",
    message: "ctxsieve is not running.",
    offers: {
      Restart: ["ctxsieve.restart"],
      "Show Log": ["ctxsieve.showLog"],
      "Set Path": SET_PATH,
    },
  },
};

export function trouble(state: State): Trouble | undefined {
  if (state.name === "running") return undefined;
  const known = TROUBLES[state.name];
  if (!state.detail) return known;
  return {
    ...known,
    message: `${known.message} ${state.detail}`,
    offers: { ...known.offers, "Show Log": ["ctxsieve.showLog"] },
  };
}

/** A failure always speaks up. The offer to install comes once for each version. */
export async function announce(context: vscode.ExtensionContext, state: State): Promise<void> {
  if (state.quiet) return;
  if (state.name === "missing" && !state.detail) {
    if (context.globalState.get("offered") === context.extensionPath) return;
    await context.globalState.update("offered", context.extensionPath);
  }
  if (["missing", "no-python", "failed"].includes(state.name)) await explain(state);
}

export async function explain(state: State): Promise<void> {
  const found = trouble(state);
  if (!found) return;
  const choice = await vscode.window.showWarningMessage(
    found.message,
    ...Object.keys(found.offers),
  );
  const offer = choice && found.offers[choice];
  if (offer) await vscode.commands.executeCommand(...offer);
}
