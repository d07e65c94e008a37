# The binaries that the deployment tests need are installed in .cache/k8s/bin.
K8S := .cache/k8s

.PHONY: install-k8s test-operations dashboards store-fixture

install-k8s: $(K8S)/bin/kube-apiserver $(K8S)/bin/promtool

$(K8S)/bin/kube-apiserver:
	@command -v micromamba >/dev/null || { echo "Install micromamba, or put etcd, kubectl, kube-apiserver," \
		"kube-controller-manager (1.34) and docker-compose in $(K8S)/bin."; exit 1; }
	micromamba create --yes --quiet --prefix $(abspath $(K8S)) --channel conda-forge \
		kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd docker-compose

# conda-forge has no promtool. The Debian package is extracted rather than installed, so no server starts.
$(K8S)/bin/promtool: | $(K8S)/bin/kube-apiserver
	@command -v apt-get >/dev/null || { echo "Put prometheus and promtool in $(K8S)/bin."; exit 1; }
	rm -rf $(K8S)/debian && mkdir $(K8S)/debian
	cd $(K8S)/debian && apt-get download -qq prometheus $$(apt-cache pkgnames promtool) \
		&& for package in *.deb; do dpkg-deb --extract $$package .; done
	cp $(K8S)/debian/usr/bin/prometheus $(K8S)/debian/usr/bin/promtool $(K8S)/bin

test-all: install-k8s

test-operations: install install-k8s
	$(BIN)/pytest tests/operations

dashboards: install
	$(BIN)/python -m k8s.dashboards

# Writes the fixture for the current store format. Never overwrite the fixture of a released format.
store-fixture: install
	$(BIN)/python -m tests.operations.store_fixture
