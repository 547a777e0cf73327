"""Putting a revision on its base branch: admit it, then prepare, check and publish it in its repository's queue."""
