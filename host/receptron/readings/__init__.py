"""The one reader of users' data files. docs/data-files.md says what it accepts."""

from .labelled import Labelled, load_labelled
from .matching import Wanted
from .streaming import Chunk, stream

__all__ = ["Chunk", "Labelled", "Wanted", "load_labelled", "stream"]
