"""`ctxsieve serve`: JSON-RPC and the editor features, over stdio."""
