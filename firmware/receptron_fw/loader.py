# Builds an engine from a stored file, and changes the taught boxes of one that is running.
from array import array

from . import kernel, lookups, program, store, tables
from .engine import Engine, Sampling, import_stages
from .program import FRAME, MISSING, SLOTS, UNCHANGED, Refused, check
from .reader import Reader
from .viper import collect, const, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from .taught import Taught

_MAX_BLOCK_CONVERSIONS = const(32)
_MAX_CHOICES = const(384)  # between fast and compact: one for each lane and each word of votes
# The JSON parts have no checks of their own: they never become addresses.
_BAD_JSON = ValueError, LookupError, TypeError, AttributeError, OverflowError


def read_taught(file: store.File, boxes: "Iterable[Any] | None" = None) -> "Taught":
    # The file's own boxes, unless others are given.
    from . import taught

    try:
        return taught.Taught(file, taught.boxes(file) if boxes is None else boxes)
    except _BAD_JSON:
        raise Refused("the program is damaged")


def load(
    file: store.File,
    compact: "bool | None" = None,
    taught: "Taught | None" = None,
    ring_cells: int = 0,
) -> Engine:
    # Each table is fast or compact as the program says, unless `compact` says it for them all.
    # Its ring is for the ADC's samples, unless another size is given.
    collect()  # so that the tables are not scattered among garbage
    if not taught and file.parts[store.TAUGHT][0] > 2:
        taught = read_taught(file)
    reader = Reader(file)
    try:
        return _build(reader, compact, taught, ring_cells)
    except BaseException as error:
        reader.memory.release()
        raise Refused("the program is damaged") if isinstance(error, _BAD_JSON) else error


def read_sampling(reader: Reader) -> Sampling:
    sampling = Sampling()
    sampling.worst_cycles, sampling.clock_mhz = reader.number(0, 1 << 24), reader.number(1, 1000)
    sampling.direct = bool(reader.any())  # as estimated, until the program has been loaded
    analog = [(reader.number(0, 7), (reader.any(), reader.any())) for _ in reader.each(8)]
    sampling.channels = channels = [channel for channel, _ in analog]
    sampling.valid = [ends for _, ends in analog]
    check(channels == sorted(set(channels)))
    sampling.scan_width = width = max(1, len(channels))
    sampling.period_256 = reader.number(96 << 8, 65536 << 8)
    sampling.scans_per_frame = reader.number(1, 1 << 17)
    sampling.scans_per_block = reader.number(1, _MAX_BLOCK_CONVERSIONS // width)
    sampling.digital = [(reader.number(0, 29), reader.number(0, 2)) for _ in reader.each(16)]
    sampling.pulse = [(reader.number(0, 29), reader.number(0, 2)) for _ in reader.each(4)]
    sampling.first_fed = len(channels) + len(sampling.digital) + len(sampling.pulse)
    sampling.width = sampling.first_fed + reader.number(0, 16)
    check(1 <= sampling.width <= 16)
    sampling.scan_ns = width * sampling.period_256 * 125 // 1536
    sampling.frame_ns = sampling.scan_ns * sampling.scans_per_frame
    return sampling


def _choices(stated: bytes, compact: "bool | None") -> "Iterator[int]":
    for number in range(_MAX_CHOICES):
        yield stated[number] if compact is None else compact


def _build(
    reader: Reader, compact: "bool | None", taught: "Taught | None", ring_cells: int
) -> Engine:
    engine = Engine()
    engine.memory = memory = reader.memory
    engine.words = words = reader.words
    engine.base = reader.base
    engine.sampling = sampling = read_sampling(reader)
    choices = _choices(reader.table(_MAX_CHOICES), compact)
    # Large buffers come first, before small ones and garbage have broken up the free memory.
    block_cells = sampling.scans_per_block * sampling.scan_width * program.RING_BLOCKS // 2
    engine.ring = zeros(ring_cells or block_cells)
    map_count = reader.number(0, 256)
    maps = [lookups.new_map(memory) for _ in range(0 if compact else map_count)]
    ops = networks = 0
    if reader.any():
        from . import conditioning

        ops = conditioning.load(reader)
    if reader.any():
        from . import network

        networks = network.load(reader)
    staged = ops or networks or sampling.scans_per_frame > 1
    sampling.direct = not staged and sampling.width == len(sampling.channels)
    if sampling.direct:
        reader.slot_count = sampling.width
    searched, engine.teachable_lanes = lookups.load(reader, taught, choices, maps)
    sampling.direct = sampling.direct and not searched
    engine.class_tables = tables.load_classifiers(reader, choices)
    if taught:
        taught.set_classes(engine)
    tables.load_gates(reader)
    engine.safe_levels, engine.pin_bits = tables.load_outputs(reader)
    engine.buttons = [[reader.number(0, 29), reader.any(), reader.any()] for _ in reader.each(32)]
    engine.busiest = [reader.number(0, MISSING) for _ in range(2 * sampling.width)]
    reader.finish()

    engine.all_outputs = words[kernel.ACTIVE]
    words[kernel.SET] = engine.base + 4 * program.LEVELS_SET
    words[program.LEVELS_SET] = sum(level << pin for pin, level in engine.safe_levels.items())
    words[kernel.CLEAR] = words[kernel.KEPT] = memory.keep(zeros(3))
    words[kernel.STRIDE] = 2 * sampling.width
    words[kernel.DIRTY] = kernel.FOR_LOGIC | kernel.FOR_LISTS
    words[program.ONES] = -1
    for slot in range(SLOTS):
        engine.set_slot(slot, UNCHANGED if slot < sampling.width else MISSING)
    engine.slots = engine.base + 4 * FRAME
    strain = memory.chain(reader.strain)
    stages = array(
        "i", (ops, engine.base, networks, engine.slots, sampling.width, strain, searched)
    )
    engine.stages = memory.keep(stages)
    import_stages(stages)
    return engine


def reteach(engine: Engine, file: store.File, old: "Taught", new: "Taught") -> "Callable[[], None]":
    # Returns what rewrites the engine's tables in place, to be called between two frames. The rest
    # of its state carries on, so no output that the boxes do not decide is disturbed.
    reader = Reader(file)

    def rewrite() -> None:
        active = engine.words[kernel.ACTIVE]
        engine.words[kernel.ACTIVE] = 0  # in case this fails half way
        engine.words[kernel.DIRTY] = kernel.FOR_LOGIC | kernel.FOR_LISTS
        for lane in engine.teachable_lanes:
            lookups.refill(reader, new, lane)
        new.set_classes(engine)
        new.take_over(engine, old)
        engine.words[kernel.ACTIVE] = active

    return rewrite
