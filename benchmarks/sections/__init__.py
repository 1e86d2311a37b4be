"""One module per section of the report. Its `measure_rows()` yields the section's rows."""
