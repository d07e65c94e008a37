"""The agents that answer decision requests: provider models, scripted agents and external agents."""
