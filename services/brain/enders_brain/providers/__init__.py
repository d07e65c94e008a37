"""Provider HTTP clients. The servicer imports them lazily, because aiohttp is slow to import."""
