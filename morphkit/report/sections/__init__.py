"""The report's sections. Each module has `sections(context)`, which may give none."""
