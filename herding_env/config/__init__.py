"""Typed, frozen settings. `schema` defines them, `files` reads them, and the rest resolves them."""

from herding_env.config.config import Config

__all__ = ["Config"]
