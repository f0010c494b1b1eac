"""GE's layer between `ge.es` and its libraries."""

from ge._capi._lib_loader import get_generated_lib, is_generated_lib_available

__all__ = ["get_generated_lib", "is_generated_lib_available"]
