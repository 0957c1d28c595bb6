# Builds an engine from a stored file, and changes the taught boxes of one that is running.
from . import kernel, lookups, store, tables
from .engine import Engine, Sampling
from .layout import (
    FOR_LISTS,
    FOR_LOGIC,
    MAX_TRADEOFFS,
    MISSING,
    RING_BLOCKS,
    SLOTS,
    UNCHANGED,
    Button,
    Channel,
    Header,
    InputPin,
    Kept,
    Word,
)
from .program import check, refusal
from .reader import Reader
from .viper import collect, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from .taught import Taught

# What a damaged number or name raises, before it can become an address.
_DAMAGE = ValueError, LookupError, TypeError, AttributeError, OverflowError


def read_taught(file: store.File, boxes: "Iterable[Any] | None" = None) -> "Taught":
    # The file's own boxes, unless others are given.
    from . import taught

    try:
        return taught.Taught(file, taught.boxes(file) if boxes is None else boxes)
    except _DAMAGE:
        check(False)
        raise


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
        check(not isinstance(error, _DAMAGE))
        raise


def read_sampling(reader: Reader) -> Sampling:
    sampling = Sampling()
    sampling.header = header = reader.header
    sampling.is_direct = bool(header[Header.IS_DIRECT])  # until the tables have been built
    sampling.analog = reader.records(Channel.SPEC, 8)
    sampling.channels = channels = [channel[Channel.NUMBER] for channel in sampling.analog]
    check(channels == sorted(set(channels)))
    sampling.digital, sampling.pulse = (
        [(pin[InputPin.GPIO], pin[InputPin.PULL]) for pin in reader.records(InputPin.SPEC, most)]
        for most in (16, 4)
    )
    sampling.first_fed = len(channels) + len(sampling.digital) + len(sampling.pulse)
    sampling.width = sampling.first_fed + header[Header.FED_COUNT]
    sampling.scan_width = max(1, len(channels))
    sampling.scans_per_frame = header[Header.SCANS_PER_FRAME]
    sampling.scans_per_block = header[Header.SCANS_PER_BLOCK]
    check(1 <= sampling.width <= 16 and sampling.scans_per_block * sampling.scan_width <= 32)
    sampling.scan_ns = sampling.scan_width * header[Header.PERIOD_256] * 125 // 1536
    sampling.frame_ns = sampling.scan_ns * sampling.scans_per_frame
    return sampling


def _tradeoffs(stated: bytes, compact: "bool | None") -> "Iterator[int]":
    for number in range(MAX_TRADEOFFS):
        yield stated[number] if compact is None else compact


def _stage(name: str) -> "Any":
    check(name.replace("_", "").isalpha())
    try:
        return __import__("receptron_fw.stages." + name, None, None, ["run"])
    except ImportError:
        pass  # MicroPython prints a warning for `raise ... from`
    raise refusal("outdated", "the firmware has no stages/%s.py; run `receptron flash`" % name)


def _load_stage(reader: Reader) -> "tuple[Any, int]":
    stage = _stage(reader.table(32).decode())
    if hasattr(stage, "load"):
        return stage.run, reader.memory.chain([stage.load(reader) for _ in reader.count(1024)])
    records = reader.records(stage.RECORD, 1024)
    address = reader.memory.chain(records)
    for number, record in enumerate(records):
        reader.note_slowest(address + 4 * len(record) * number, stage.RECORD)
    return stage.run, address


def _build(
    reader: Reader, compact: "bool | None", taught: "Taught | None", ring_cells: int
) -> Engine:
    engine = Engine()
    engine.memory = memory = reader.memory
    engine.words = words = reader.words
    engine.base, engine.slots = reader.base, reader.base + 4 * Word.FRAME
    engine.sampling = sampling = read_sampling(reader)
    tradeoffs = _tradeoffs(reader.table(MAX_TRADEOFFS), compact)
    # Large buffers come first, before small ones and garbage have broken up the free memory.
    block_cells = sampling.scans_per_block * sampling.scan_width * RING_BLOCKS // 2
    engine.ring = zeros(ring_cells or block_cells)
    maps = [
        lookups.new_map(memory) for _ in range(0 if compact else reader.header[Header.MAP_COUNT])
    ]

    calls = [_load_stage(reader) for _ in reader.count(64)]
    only_pins = sampling.scans_per_frame == 1 and sampling.width == len(sampling.channels)
    slot_count = sampling.width if only_pins and not calls else SLOTS
    searched, engine.teachable_lanes = lookups.load(reader, taught, tradeoffs, maps, slot_count)
    if searched:
        calls.append((_stage("search").run, searched))
    sampling.is_direct = only_pins and not calls
    engine.class_tables = tables.load_classifiers(reader, tradeoffs)
    if taught:
        taught.set_classes(engine)
    tables.load_gates(reader)
    engine.safe_levels, engine.pin_bits = tables.load_outputs(reader)
    engine.buttons = reader.records(Button.SPEC, 32)
    engine.busiest = [reader.number(0, MISSING) for _ in range(2 * sampling.width)]
    check(reader.tell() == reader.header[Header.LENGTH])

    engine.calls = kernel.run, engine.base, None
    for call in reversed(calls):
        engine.calls = call + (engine.calls,)
    engine.slowest = memory.chain(reader.slowest)
    engine.all_outputs = words[Word.ACTIVE]
    words[Word.SET] = engine.base + 4 * Word.LEVELS_SET
    words[Word.LEVELS_SET] = sum(level << pin for pin, level in engine.safe_levels.items())
    words[Word.CLEAR] = words[Word.KEPT] = memory.keep(zeros(Kept.CELLS))
    words[Word.DIRTY] = FOR_LOGIC | FOR_LISTS
    words[Word.ONES] = -1
    for slot in range(SLOTS):
        engine.set_slot(slot, UNCHANGED if slot < sampling.width else MISSING)
    engine.decide_from_slots()
    return engine


def reteach(engine: Engine, file: store.File, old: "Taught", new: "Taught") -> "Callable[[], None]":
    # Returns what rewrites the engine's tables in place, to be called between two frames. The rest
    # of its state carries on, so no output that the boxes do not decide is disturbed.
    reader = Reader(file)

    def rewrite() -> None:
        active = engine.words[Word.ACTIVE]
        engine.words[Word.ACTIVE] = 0  # in case this fails half way
        engine.words[Word.DIRTY] = FOR_LOGIC | FOR_LISTS
        for lane in engine.teachable_lanes:
            lookups.refill(reader, new, lane)
        new.set_classes(engine)
        new.take_over(engine, old)
        engine.words[Word.ACTIVE] = active

    return rewrite
