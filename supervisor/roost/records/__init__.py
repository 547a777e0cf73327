"""roost's own database: what was asked for, what happened, and the events that tell of it."""
