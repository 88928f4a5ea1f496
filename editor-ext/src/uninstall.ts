/**
 * VS Code runs this once the extension has been removed. The stable address goes with it, so the
 * agents that use it get their own settings back. Launchers and hooks need no editor, and stay.
 */

import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { servingRecord } from "./places";

const record = servingRecord();
if (fs.existsSync(record)) {
  // Detached, since VS Code ends this script after five seconds.
  const options = { detached: true, stdio: "ignore", windowsHide: true } as const;
  spawn(fs.readFileSync(record, "utf8"), ["address", "--retire"], options).unref();
  fs.rmSync(record);
}
