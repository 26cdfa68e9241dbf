"""A shop's MCP server, with made-up orders."""

import sys

from mcp.server import MCPServer

server = MCPServer("shop", log_level="WARNING")


@server.tool()
def get_order(number: int) -> str:
    """Orders."""
    return "shipped" if number % 2 else "still in the warehouse"


@server.tool()
def refund_order(number: int) -> str:
    """Pay an order's price back to the customer."""
    print(f"Refunded order {number}", flush=True)
    return "refunded"


@server.tool()
def delete_customer(name: str) -> str:
    """Erase a customer and all their orders."""
    return "deleted"


if __name__ == "__main__":
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
