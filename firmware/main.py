# Installed by `receptron flash`. It runs the stored config, and answers the PC.
import receptron_fw

receptron_fw.serve()
