"""Claim analysis for The Clearing: compares survivors' text with their inventory, knowledge and actions."""
