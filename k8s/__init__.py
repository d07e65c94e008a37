"""Kubernetes manifests, Prometheus alert rules and Grafana dashboards."""
