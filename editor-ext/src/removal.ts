/**
 * The stable address goes with the extension, so the agents that use it get their own settings
 * back. Launchers and hooks need no editor, and stay. This must not import vscode.
 */

import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { servingRecord } from "./places";

export function retireAddress(): void {
  const record = servingRecord();
  if (!fs.existsSync(record)) return;
  // Detached, since VS Code gives its caller five seconds.
  const options = { detached: true, stdio: "ignore", windowsHide: true } as const;
  spawn(fs.readFileSync(record, "utf8"), ["address", "--retire"], options)
    .on("error", () => undefined) // ctxsieve is gone too
    .unref();
  fs.rmSync(record, { force: true });
}

/** No profile lists the extension any more. An upgrade leaves it listed; in doubt, it is there. */
export function isRemoved(id: string, extensionPath: string, userFolder: string): boolean {
  const profiles = path.join(userFolder, "profiles");
  try {
    const own = (fs.existsSync(profiles) ? fs.readdirSync(profiles) : [])
      .map((name) => path.join(profiles, name, "extensions.json"))
      .filter((file) => fs.existsSync(file));
    return [path.join(extensionPath, "..", "extensions.json"), ...own].every((file) => {
      const listed = JSON.parse(fs.readFileSync(file, "utf8")) as { identifier: { id: string } }[];
      return listed.every(({ identifier }) => identifier.id !== id);
    });
  } catch {
    return false;
  }
}
