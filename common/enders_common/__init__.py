"""Code shared by all services: gRPC start-up, settings, errors and the environment plug-in SDK."""
