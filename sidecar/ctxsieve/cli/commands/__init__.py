"""One module for each subcommand, each exporting `command`. Heavy imports go inside it."""
