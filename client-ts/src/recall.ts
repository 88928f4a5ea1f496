/** The recall tool that a harness offers its model, so that nothing that was cut is lost. */

import { RequestError } from "./errors";
import type { Sidecar } from "./sidecar";

const PAGE_TOKENS = 8000; // harnesses cut or refuse a result from about 10,000 on
const MODEL_MISTAKES = [-32602, 1002]; // invalid parameters, no such handle
const USAGE = "Error: give a handle, with optional start, end (lines from 1), pattern or page";
const FIELDS = {
  handle: { type: "string" },
  start: { type: "integer" },
  end: { type: "integer" },
  pattern: { type: "string" },
  page: { type: "integer" },
} as const;

export interface RecallTool {
  name: "ctxsieve_recall";
  description: string;
  /** A JSON Schema. */
  parameters: { type: "object"; properties: typeof FIELDS; required: string[] };
  /** Takes a call's arguments, decoded or as JSON. The model's mistakes are explained to it. */
  execute: (input: unknown) => Promise<string>;
}

export function recallTool(sidecar: Sidecar): RecallTool {
  return {
    name: "ctxsieve_recall",
    // Terse, since it is paid for on every request.
    description:
      'Get the text behind a "recall HANDLE" marker; narrow it by lines (start, end) or a regex ' +
      "pattern.",
    parameters: { type: "object", properties: FIELDS, required: ["handle"] },
    async execute(input) {
      const { handle, ...range } = given(input);
      if (typeof handle !== "string") return USAGE;
      try {
        const params = { ...range, handle, budget: PAGE_TOKENS };
        return (await sidecar.call("ctxsieve/context/recall", params)).text || "No such lines.";
      } catch (error) {
        if (!(error instanceof RequestError && MODEL_MISTAKES.includes(error.code))) throw error;
        return `Error: ${error.message}`;
      }
    },
  };
}

/** Models fill unused fields with null, "" or 0. */
function given(input: unknown): Record<string, unknown> {
  try {
    const fields = Object.entries(
      (typeof input === "string" ? JSON.parse(input) : input) as object,
    );
    return Object.fromEntries(fields.filter(([name, value]) => name in FIELDS && value));
  } catch {
    return {};
  }
}
