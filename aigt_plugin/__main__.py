"""`python -m aigt_plugin`, which is how `accelerate launch -m` starts the `aigt` command."""

from aigt_plugin.cli import main

main()
