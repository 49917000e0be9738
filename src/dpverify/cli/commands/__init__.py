"""One module for each subcommand: a typer function `run`, and optional `SETTINGS`."""
