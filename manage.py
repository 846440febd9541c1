#!/usr/bin/env python
"""The `swarmstudio` command, under the name that Django users expect."""

from swarmstudio.cli import main

if __name__ == "__main__":
    main()
