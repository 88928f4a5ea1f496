/** Where ctxsieve keeps things. The uninstall script uses this too, so it must not import vscode. */

import * as os from "node:os";
import * as path from "node:path";

export const WINDOWS = process.platform === "win32";

/** The same as the sidecar's, which cannot be asked before it is installed. */
export function stateFolder(): string {
  const { CTXSIEVE_HOME, LOCALAPPDATA, XDG_DATA_HOME } = process.env;
  const home = os.homedir();
  if (CTXSIEVE_HOME) return path.resolve(CTXSIEVE_HOME.replace(/^~(?=[\\/]|$)/, () => home));
  if (WINDOWS) return path.join(LOCALAPPDATA ?? path.join(home, "AppData", "Local"), "ctxsieve");
  const data = process.platform === "darwin" ? "Library/Application Support" : ".local/share";
  return path.join(XDG_DATA_HOME || path.join(home, data), "ctxsieve");
}

/** It changes whenever an agent is covered or uncovered, also from a terminal or another window. */
export function coverRecord(): string {
  return path.join(stateFolder(), "cover", "record.json");
}

/** A file that names the sidecar with which the extension has served the stable address. */
export function servingRecord(): string {
  return path.join(stateFolder(), "served-by");
}
