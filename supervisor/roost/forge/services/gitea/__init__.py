"""Gitea and Forgejo, through `tea api`."""
