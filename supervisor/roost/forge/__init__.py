"""Pull requests and issues.

A push commits and checks with a landing's steps. Each repository has a task that polls it. `services/` has the
calls to each forge.
"""
