"""The forest, its actions and the text that survivors see."""
