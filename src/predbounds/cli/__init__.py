"""Arguments in, text or JSON out. Each command imports what it needs only when it runs."""

from .program import main

__all__ = ["main"]
