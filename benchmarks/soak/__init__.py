"""A seeded fault soak: prompts flow through real CLIs while the daemon, clients, hosts and agents are killed."""
