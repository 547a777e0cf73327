"""What agents did to a repository, through the system's git."""
