// What the recipes take as given: a harness's own tools, and a task.

import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { z } from "zod";

export const task = "Raise the retries, and see that the server starts.";

export const tools = {
  read_file: {
    description: "Read a file.",
    inputSchema: z.object({ path: z.string() }),
    execute: ({ path }) => readFileSync(path, "utf8"),
  },
  write_file: {
    description: "Write a file.",
    inputSchema: z.object({ path: z.string(), content: z.string() }),
    execute: ({ path, content }) => writeFileSync(path, content) ?? "Written.",
  },
  bash: {
    description: "Run a shell command.",
    inputSchema: z.object({ command: z.string() }),
    execute: ({ command }) => execSync(command, { encoding: "utf8" }),
  },
};
