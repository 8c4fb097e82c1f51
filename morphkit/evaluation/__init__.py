"""From scores to one table of results, and a summary for the report."""
