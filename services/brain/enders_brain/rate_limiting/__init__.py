"""Estimates the limits of an endpoint from its rejections, and keeps requests just below them."""
