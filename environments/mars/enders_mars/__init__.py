"""Mars Station: four crew members, a habitat and a distant mission control."""
