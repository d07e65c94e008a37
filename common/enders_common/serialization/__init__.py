"""Conversion between protobuf messages, JSON, YAML and text."""
