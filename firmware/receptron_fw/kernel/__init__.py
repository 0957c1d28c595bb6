# The kernel: frames of codes in, pins out. It walks the chains of records that layout.py describes;
# `r[0]` is the next record.
#
# An analog input is *sampled*: it has a new code in every frame. Any other is *steady*: it keeps
# its code through a run of frames, so it is looked up only after it has changed. The modules named
# `steady_` and `sampled_` are the steps for each kind, with as much of the kernel as a config
# needs; `sequenced` stands in for the second kind where outputs rest or name each other. The
# others hold the parts, which the build copies into those steps.
#
# Viper keeps only a function's first two locals in registers, and spills at every turn. So `r` is
# whichever record is in hand and `i` whichever number, and look-ups go a step a line. `if x:` is
# half the cost of a comparison, hence the counts that run down to zero.
