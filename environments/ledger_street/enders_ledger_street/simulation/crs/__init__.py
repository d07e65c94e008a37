"""Answers the desk's lookups from the CRS sandbox. This code has not been run against CRS itself."""
