"""One file per agent CLI. Each imports only `roost.vendor`."""
