"""What one request and one trace may hold."""

# Before and after decompression. An SDK sends 512 spans at once, and each may hold a whole prompt twice.
LARGEST_BODY = 64 * 2**20
LARGEST_SPAN = 16 * 2**20
MOST_SPANS_IN_REQUEST = 50_000
# Of the spans that are kept, and of what is kept of them.
MOST_SPANS_IN_TRACE = 1000
LARGEST_TRACE = 32 * 2**20
