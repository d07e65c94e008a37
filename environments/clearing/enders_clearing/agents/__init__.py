"""The scripted survivors of The Clearing."""
