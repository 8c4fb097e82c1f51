"""From templates to results."""
