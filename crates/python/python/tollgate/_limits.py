"""The default limits, which are the library's."""

LIMIT = 1_000_000_000
MEMORY = 256 << 20
DEPTH = 100_000
IN_FLIGHT = 64
SOURCE_LIMIT = 4 << 20
