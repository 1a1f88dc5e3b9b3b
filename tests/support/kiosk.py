"""A past exchange, and a later prompt that recalls it."""

STALL = ("why does the kiosk uploader stall?", "The modem drops idle sockets, so we set keepalive_idle=41.")
AGAIN = "the kiosk uploader stalls overnight again"
