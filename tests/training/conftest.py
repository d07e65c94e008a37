# These tests need the training packages, which `make test-train` installs in a separate environment.
collect_ignore = ["heavy"]
