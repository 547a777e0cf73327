"""The report: what each pane did in a period, and what it needs. It outlasts the panes."""
