"""The one reader of users' data files. docs/data-files.md says what it accepts."""

from receptron.readings.labelled import Labelled, load_labelled
from receptron.readings.matching import Wanted
from receptron.readings.streaming import Chunk, stream

__all__ = ["Chunk", "Labelled", "Wanted", "load_labelled", "stream"]
