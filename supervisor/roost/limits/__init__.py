"""Accounts, rate limits, budgets, failed turns, and moving work. `feature.py` joins them to a pane's life."""
