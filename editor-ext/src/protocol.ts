// The wire types belong to the TypeScript client. The extension bundles them from its source.
export * from "../../client-ts/src/protocol";
