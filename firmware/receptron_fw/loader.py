# Builds an engine from a stored file, and changes the taught boxes of one that is running.
from . import lookups, store, tables
from .engine import Engine, Sampling
from .layout import (
    FOR_ALL,
    FOR_STEADY,
    MAX_CHANNELS,
    MAX_FRAME_SLOTS,
    MAX_SCOPE_BYTES,
    MAX_TRADEOFFS,
    MISSING,
    SLOTS,
    STEP_BYTES,
    UNCHANGED,
    Button,
    Chains,
    Channel,
    Header,
    InputPin,
    Kept,
    Reading,
    Stream,
    Window,
    Word,
)
from .linker import Modules, link
from .program import check
from .reader import Reader
from .viper import collect, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

    from .linker import Steps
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
    beside: "Engine | None" = None,
) -> Engine:
    # Each table is fast or compact as the program says, unless `compact` says it for them all.
    # Its ring is for the ADC's samples, unless another size is given. It shares the code of an
    # engine that it is loaded `beside`.
    collect()  # so that the tables are not scattered among garbage
    if not taught and file.parts[store.TAUGHT][0] > 2:
        taught = read_taught(file)
    reader = Reader(file)
    try:
        engine = _build(reader, Modules(beside), compact, taught, ring_cells)
        if reader.header[Header.HAS_SENSORS]:
            engine.sensors = list(file.notes("sensor"))
        return engine
    except BaseException as error:
        reader.memory.release()
        check(not isinstance(error, _DAMAGE))
        raise


def read_sampling(reader: Reader) -> Sampling:
    sampling = Sampling()
    sampling.header = header = reader.header
    sampling.is_single = bool(header[Header.IS_SINGLE])  # until the tables have been built
    sampling.analog = reader.records(Channel.SPEC, MAX_CHANNELS)
    sampling.channels = channels = [channel[Channel.NUMBER] for channel in sampling.analog]
    check(channels == sorted(set(channels)))
    reader.sampled_slots = len(channels)
    sampling.digital, sampling.pulse = (
        [(pin[InputPin.GPIO], pin[InputPin.PULL]) for pin in reader.records(InputPin.SPEC, most)]
        for most in (16, 4)
    )
    sampling.first_fed = len(channels) + len(sampling.digital) + len(sampling.pulse)
    sampling.width = sampling.first_fed + header[Header.FED_COUNT]
    sampling.scan_width = max(1, len(channels))
    sampling.scans_per_frame = header[Header.SCANS_PER_FRAME]
    sampling.scans_per_block = header[Header.SCANS_PER_BLOCK]
    check(1 <= sampling.width <= MAX_FRAME_SLOTS)
    check(sampling.scans_per_block * sampling.scan_width <= 32)
    sampling.scan_ns = sampling.scan_width * header[Header.PERIOD_256] * 125 // 1536
    sampling.frame_ns = sampling.scan_ns * sampling.scans_per_frame
    return sampling


def _tradeoffs(stated: bytes, compact: "bool | None") -> "Iterator[int]":
    for number in range(MAX_TRADEOFFS):
        yield stated[number] if compact is None else compact


def _load_checks(reader: Reader, modules: Modules) -> "Steps":
    # The stages that change an analog pin's codes where they lie.
    steps: Steps = []
    for name in ("stuck", "fault_delay"):
        if count := reader.count(MAX_CHANNELS):
            stage = modules.get("stages", name)
            records = [reader.record(stage.RECORD) for _ in count]
            frames = reader.base + 4 * Word.FRAMES
            check(all(record[Reading.CODES + Stream.BASE] == frames for record in records))
            steps.append((stage.run, reader.memory.chain(records)))
    return steps


def _load_stages(reader: Reader, modules: Modules, engine: Engine) -> "Steps":
    steps: Steps = []
    for _ in reader.count(64):
        name = reader.table(32).decode()
        if name == "slicer":
            from .spectra.loading import load_slicer

            steps += (own := load_slicer(reader, modules))
            engine.jobs += own[1:-1]
            continue
        stage = modules.get("stages", name)
        records = [
            stage.load(reader) if hasattr(stage, "load") else reader.record(stage.RECORD)
            for _ in reader.count(1024)
        ]
        address = reader.memory.chain(records)
        if getattr(stage, "RECORD", None) == Window.SPEC:
            engine.windows += [address + 4 * Window.CELLS * n for n in range(len(records))]
        steps.append((stage.run, address))
    return steps


def _load_kernel(reader: Reader, lanes: "lookups.Lanes", tradeoffs: "Iterator[int]") -> "list[str]":
    # Returns the modules that have as much of its code as the program needs.
    words, names = reader.words, []
    for chains, slot_count in ((Word.STEADY, SLOTS), (Word.SAMPLED, reader.sampled_slots)):
        words[chains + Chains.LOOKUPS], count, has_votes = lanes.read_lookups(slot_count)
        tables.load_units(reader, tradeoffs, chains, slot_count)
        has_all = has_votes or words[chains + Chains.VOTERS] or words[chains + Chains.WEIGHTED]
        names.append("all" if has_all else "boxes" if count else "none")
    check(reader.sampled_slots or names[1] == "none")
    words[Word.IS_UNSEARCHED] |= bool(words[Word.STEADY + Chains.WEIGHTED])
    if names[0] == "none" and not lanes.searches_samples:
        return ["sampled_" + names[1]]
    return ["steady_all" if names[0] == "all" else "steady_boxes", "sampled_" + names[1]]


def _build(
    reader: Reader,
    modules: Modules,
    compact: "bool | None",
    taught: "Taught | None",
    ring_cells: int,
) -> Engine:
    engine = Engine()
    engine.memory = memory = reader.memory
    engine.modules = modules.used
    engine.words = words = reader.words
    engine.base, engine.slots = reader.base, reader.base + 4 * Word.FRAME
    engine.sampling = sampling = read_sampling(reader)
    tradeoffs = _tradeoffs(reader.table(MAX_TRADEOFFS), compact)
    # Large buffers come first, before small ones and garbage have broken up the free memory.
    ring_codes = sampling.scans_per_block * sampling.scan_width << reader.header[Header.RING_BITS]
    engine.ring = zeros(ring_cells or ring_codes // 2)
    maps = [
        lookups.new_map(memory) for _ in range(0 if compact else reader.header[Header.MAP_COUNT])
    ]

    words[Word.SEARCHED], words[Word.STRIDE] = memory.chain([]), 2 * reader.sampled_slots
    engine.windows, engine.jobs = [], []
    steps: Steps = []
    before_frames, after_frames = (
        reader.number(0, MAX_SCOPE_BYTES),
        reader.number(0, MAX_SCOPE_BYTES),
    )
    if after_frames and not ring_cells:  # nobody could ask a replay for it
        trips = modules.get("stages", "trips")
        engine.trips = trips.Keeper(engine, before_frames, after_frames)
        steps.append((trips.run, engine.trips.address))
    steps += _load_checks(reader, modules)
    stages = _load_stages(reader, modules, engine)
    lanes = lookups.Lanes(reader, taught, tradeoffs, maps)
    engine.teachable_lanes = lanes.teachable
    sampling.is_single = reader.is_single or lanes.searches_samples
    if stages or sampling.is_single:
        steps.append(
            (modules.get("stages", "single" if sampling.is_single else "runs").run, engine.base)
        )
    engine.kernel_names = _load_kernel(reader, lanes, tradeoffs)
    engine.class_tables = tables.load_lists(reader)
    if taught:
        taught.set_classes(engine)
    tables.load_gates(reader, Word.STEADY)
    tables.load_gates(reader, Word.SAMPLED)
    engine.safe_levels, engine.pin_bits = tables.load_outputs(reader)
    if reader.number(0, 1):
        engine.kernel_names[-1] = "sequenced"
    kernel = [
        (module.run, module.load(reader) if hasattr(module, "load") else engine.base)
        for module in [modules.get("kernel", name) for name in engine.kernel_names]
    ]
    engine.buttons = reader.records(Button.SPEC, 32)
    engine.busiest = [reader.number(0, MISSING) for _ in range(2 * sampling.width)]
    check(reader.tell() == reader.header[Header.LENGTH])

    engine.steps = steps + stages + kernel
    engine.entry = link(memory, engine.steps)
    engine.slowest = memory.chain(reader.slowest)
    engine.all_outputs = words[Word.ACTIVE]
    words[Word.SET] = engine.base + 4 * Word.LEVELS_SET
    words[Word.LEVELS_SET] = sum(level << pin for pin, level in engine.safe_levels.items())
    words[Word.CLEAR] = words[Word.KEPT] = memory.keep(zeros(Kept.CELLS))
    words[Word.JOB_REGISTER] = engine.base + 4 * Word.JOB_BIT
    words[Word.AGAIN] = STEP_BYTES * (1 - len(engine.steps))
    words[Word.EACH_FRAME] = FOR_STEADY * lanes.searches_samples
    words[Word.DUE] = 1
    words[Word.DIRTY] = FOR_ALL
    words[Word.ONES] = words[Word.FAULTS] = -1
    for slot in range(SLOTS):
        engine.set_slot(slot, UNCHANGED if slot < sampling.width else MISSING)
    return engine


def reteach(engine: Engine, file: store.File, old: "Taught", new: "Taught") -> "Callable[[], None]":
    # Returns what rewrites the engine's tables in place, to be called between two frames. The rest
    # of its state carries on, so no output that the boxes do not decide is disturbed.
    reader = Reader(file)

    def rewrite() -> None:
        active = engine.words[Word.ACTIVE]
        engine.words[Word.ACTIVE] = 0  # in case this fails half way
        engine.words[Word.DIRTY] = FOR_ALL
        for lane in engine.teachable_lanes:
            lookups.refill(reader, new, lane)
        new.set_classes(engine)
        new.take_over(engine, old)
        engine.words[Word.ACTIVE] = active

    return rewrite
