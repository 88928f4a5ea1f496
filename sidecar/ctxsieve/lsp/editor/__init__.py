"""The standard LSP features: hints, diagnostics and code actions."""
