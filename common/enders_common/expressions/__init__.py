"""The expression language of domains and of users' own cases: Python syntax over plain data."""
