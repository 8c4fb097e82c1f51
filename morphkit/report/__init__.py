"""The report: results become sections, and sections become HTML, PDF and LaTeX."""
