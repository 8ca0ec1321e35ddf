"""The release, and the format of what it stores."""

__version__ = "0.2.0"

# Run folders and models carry this number. Raising it needs a migration and a frozen fixture.
FORMAT = 2
