# Viewer targets, included by the Makefile. Without Node.js, each target prints a notice and succeeds.
BUNDLE := services/gateway/enders_gateway/api/bundle
NPM := npm --prefix viewer --silent
VIEWER_SOURCES := $(shell find viewer/src viewer/*.html viewer/*.ts -type f ! -path 'viewer/src/api/generated/*')

.PHONY: viewer viewer-client viewer-lint viewer-test viewer-browser

ifeq ($(shell node viewer/require-node.js 2>/dev/null && echo yes),yes)
viewer/node_modules/.package-lock.json: viewer/package-lock.json
	$(NPM) ci --include=dev --no-audit --no-fund

$(BUNDLE)/index.html: $(VIEWER_SOURCES) viewer/node_modules/.package-lock.json
	$(NPM) run build

viewer: $(BUNDLE)/index.html

# The generated client contains only types, so `tsc` requires it but the bundle does not.
viewer-client: .venv/stubs viewer/node_modules/.package-lock.json
	mkdir -p viewer/src/api/generated
	$(BIN)/python -m enders_gateway.api > viewer/src/api/generated/openapi.json
	$(NPM) run client

viewer-lint: viewer-client
	$(NPM) run lint

viewer-test: viewer/node_modules/.package-lock.json
	$(NPM) test
else
viewer viewer-client viewer-lint viewer-test:
	@echo "Skipping the viewer, which needs Node 26 or newer. Everything else works."
endif

# Needs `chromium` on PATH. `make test-all` runs these too.
viewer-browser: install
	$(BIN)/pytest -m full tests/viewer
