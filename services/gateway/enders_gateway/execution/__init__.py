"""Plays a run: dispatches its episodes, and verifies and stores their records."""
