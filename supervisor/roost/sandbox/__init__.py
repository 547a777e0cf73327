"""What a program may touch, and the one way to start a program for a checkout.

One process, in `outside/`, stands outside each sandbox. It is the proxy, and runs the hook and the MCP server
for the agent.
"""
