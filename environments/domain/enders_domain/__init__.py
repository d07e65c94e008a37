"""Domains: environments that are written as data, with their own tools, records and policy."""
