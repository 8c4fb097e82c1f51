"""One module per DVC stage. `morphkit stage NAME ARGS...` calls its `run(*args)` in the study's folder."""
