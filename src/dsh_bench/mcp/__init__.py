"""Offers the bench as tools that an agent can call, over MCP."""
