# Work at the pace of windows: spectra, and the features that are made from them.
#
# The sampling interrupt only copies samples (slicer.py). For each slice it asks for a job, which
# runs in a second interrupt below it, and whose results take effect a fixed number of frames later.
# The other modules are a job's tasks. Each has `run`, a step over a chain of records, and `load`,
# which reads one of them. spectra_layout.py describes the records.
