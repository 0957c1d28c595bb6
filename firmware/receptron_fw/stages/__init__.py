# What is worked out from a block of frames before the kernel sees it. A program names the modules
# that it needs. Each has `run`, a step over a chain of records; and either RECORD, which says how
# to read one of them, or a `load` function that reads one.
#
# A block is decided in runs, and a steady input may change only in a run's first frame. So a stage
# says with `end_run_within` how many frames it can take before its result may next change.
