#!/usr/bin/env python
"""The same program as `sextant`."""

from leaderboard.cli.main import main

if __name__ == "__main__":
    main()
