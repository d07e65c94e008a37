"""The verifier service: scoring, claim analysis and statistics. Results are pure functions of the record."""
