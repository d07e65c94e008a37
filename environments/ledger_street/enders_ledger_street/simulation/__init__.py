"""Cases, tools and the text that the agent sees."""
