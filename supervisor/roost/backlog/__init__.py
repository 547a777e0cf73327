"""Tasks that roost sees through: their states, their sources, and review by a second agent.

What to do is a function of a task's row and of what is seen. The runner asks it after each event, and each
effect can be cut off and done again.
"""
