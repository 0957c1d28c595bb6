"""The page in the browser: a thin layer over what the commands use."""

from ..resources import require_extra

require_extra("ui")
