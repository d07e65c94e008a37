"""One detector for each rule of the charter."""
