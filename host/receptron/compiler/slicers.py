"""Writes a slicer for each analysis, with its sources, its results and its job."""

from collections.abc import Callable, Mapping

from receptron_fw import spectra_layout as layout
from receptron_fw.pace import LONG_BLOCK_NS

from ..plan import Input, Plan
from ..plan.stage import StagePlaces
from ..stages.spectra.analysis import Analysed, analyses
from ..stages.spectra.job import ENTRY_CYCLES, RESULT_CYCLES, Job
from .allocation import Allocation, Cells
from .tally import BLOCKS_PER_DELAY, END, FRAME, RUN, key_of


class Slicers:
    def __init__(self, plan: Plan, places: Allocation) -> None:
        self._plan, self._places = plan, places
        self._readers = analyses(plan)
        self._results: dict[str, Callable[[int], StagePlaces]] = {}
        self._transforms: dict[tuple[int, bool], int] = {}

    def add_result(self, name: str, result_slot: int, fault_bit: int) -> None:
        self._results[name] = lambda figure: StagePlaces(0, 0, result_slot, fault_bit, 0, figure)

    def record(self, analysis_name: str, watch: Callable[[Input], int]) -> Cells:
        """Call it once every result has been added, and in the order of the program."""
        plan, places, tally = self._plan, self._places, self._places.tally
        readers: Mapping[str, Analysed] = self._readers[analysis_name]
        analysis = next(iter(readers.values())).analysis
        job = Job(analysis.transform, places.new_words)
        figures, first = analysis.write(job, {key_of(plan, n): r for n, r in readers.items()})
        if analysis.feature_names:
            places.features[analysis.name] = first // 4, analysis.feature_names

        kind = analysis.slice_frames, job.has_spectrum
        is_new = kind not in self._transforms
        cells = Cells(
            layout.Slicer.write(
                transform=self._transforms.setdefault(kind, len(self._transforms)),
                step_frames=analysis.step_frames,
                delay_frames=analysis.delay_frames,
            )
        )
        if is_new:
            cells += self._transform(job)
        cells.records(
            [
                layout.Source.write(codes=places.value_slots[source.name], watch=4 * watch(source))
                for source in analysis.sources
            ]
        )
        pairs = zip(readers.items(), figures, strict=True)
        cells.records(
            [stage.record(self._results[name](figure)) for (name, stage), figure in pairs]
        )
        cells.add(len(job.tasks))
        for module, records in job.tasks:
            cells.table(module.encode())
            cells.records(records)

        key, count = next(iter(job.cycles)), len(analysis.sources)
        tally.add(FRAME, "sliced code", key, count)
        tally.add(RUN, "slicer", key)
        tally.add(RUN, "sliced source", key, count)
        tally.add(END, "slice", key)
        tally.add(END, "result of a slice", key, len(readers))
        ring_bytes = 2 * (analysis.slice_frames + analysis.delay_frames)
        records_bytes = 4 * (layout.Slicer.CELLS + len(readers) * layout.Pending.CELLS + 8 * count)
        for size_bytes in (*[ring_bytes] * count, records_bytes, *job.buffers_bytes):
            tally.charge(size_bytes, is_copied=False)
        tally.task_modules |= {"slicer", *(module for module, _ in job.tasks)}
        job.cycles[key] += ENTRY_CYCLES + RESULT_CYCLES * len(readers)
        for owner, cycles in job.cycles.items():
            tally.job_cycles[owner] += cycles
        # A job is asked for after its slice's block, and must be done before that of its results.
        block_frames = max(
            analysis.delay_frames // BLOCKS_PER_DELAY, LONG_BLOCK_NS // plan.timing.frame_ns
        )
        tally.job_frames = min(tally.job_frames, max(1, analysis.delay_frames - block_frames))
        return cells

    def _transform(self, job: Job) -> list[int]:
        own = job.transform
        sizes = [4 * own.size] + [
            2 * own.size,
            2 * own.size,
            own.frames,
            own.size,
        ] * job.has_spectrum
        for size_bytes in sizes:
            self._places.tally.charge(size_bytes, is_copied=False)
        tables = own.cells() if job.has_spectrum else []
        return [*layout.Transform.write(frames=own.frames), int(job.has_spectrum), *tables]
