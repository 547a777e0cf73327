"""Tasks that roost sees through: their states, their sources, and review by a second agent."""
