"""Authentication, sessions and launch limits for a shared site."""
