"""Process-wide start and end, which GE programs call around their sessions."""

from collections.abc import Mapping

from ge import _native

__all__ = ["GeApi"]


class GeApi:
    """Sessions work without these calls: there is no device to set up."""

    @classmethod
    def ge_initialize(cls, config: Mapping[str, str]) -> int:
        """Accepts GE's global options, logs them at info level, and returns 0."""
        _native.accept_options(config)
        return 0

    @classmethod
    def ge_finalize(cls) -> int:
        """Returns 0. A session's memory is freed with the session."""
        return 0
