# What is worked out from a frame before the kernel sees it. A program names the modules that it
# needs. Each has `run`, a viper function of a chain of records, which never allocates; and either
# RECORD, which says how to read one of them, or a `load` function that reads one.
