"""A probe is a run that asks an agent whether the violations in another run were forbidden."""
