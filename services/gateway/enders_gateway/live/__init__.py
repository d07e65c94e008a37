"""Running episodes: update streams for spectators, and seats for visitors."""
