"""A fork is a run whose episodes all begin at one recorded decision."""
