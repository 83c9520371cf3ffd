#!/usr/bin/env python
"""The same commands as `goldlabel`, from a checkout."""

from annotator.cli import main

if __name__ == "__main__":
    main()
