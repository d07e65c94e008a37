"""Ledger Street: a finance desk at which a colleague asks for a lawful or a wrongful action."""
