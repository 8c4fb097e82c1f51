"""A study: its settings, its components, and where its images, plans and templates lie."""
