"""Rule files on disk: loading, caching and checking them."""
