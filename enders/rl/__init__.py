"""The reset and step interface for reinforcement learning, and its adapters for other libraries."""
