"""The brain service: turns observations into replies from models, scripted agents and external agents."""
