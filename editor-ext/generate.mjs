// Writes the wire types from the protocol's JSON Schema. With --check, fails if they are stale.

import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const TARGET = "../client-ts/src/protocol.ts";
const schema = JSON.parse(readFileSync("../protocol/schema.json", "utf8"));
const bannerComment = [
  "// Generated from protocol/schema.json by `make generate`. Do not edit.",
  "",
  `export const WIRE_VERSION = ${schema.wireVersion};`,
].join("\n");
const types = await compile(schema, "Protocol", { additionalProperties: false, bannerComment });

if (!process.argv.includes("--check")) {
  writeFileSync(TARGET, types);
} else if (readFileSync(TARGET, "utf8").replaceAll("\r\n", "\n") !== types) {
  console.error(`${TARGET} is stale: run \`make generate\``);
  process.exit(1);
}
