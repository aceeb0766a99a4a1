# `make run` and `make test` install whatever they need.

BOOTCHECK := node dist/bootcheck.js
SANDBOX_DIR := $(or $(BOOTCHECK_SANDBOX_DIR),/var/lib/bootcheck-sandbox)
VITEST := npx vitest run
SEED ?= $(shell date +%s)
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.NOTPARALLEL:
.PHONY: run test test-full test-multipass test-vm nightly bench chaos fuzz stress record-boots docs build backend sandbox tools lint

run: backend
	npm run scenario nginx

test: sandbox lint
	$(VITEST) --project unit --project e2e --maxWorkers 3

# The long sweeps: every corpus boot, every backend, Debian 12, and OpenTofu as the oracle.
test-full: test
	sh scripts/install-tools.sh tofu
	$(BOOTCHECK) sandbox up --release debian-12
	BOOTCHECK_SANDBOX_DIR=$(SANDBOX_DIR)-incus $(BOOTCHECK) sandbox up --backend incus
	$(VITEST) --project full

# The conformance suite on a host that has the real Multipass.
test-multipass: build
	BOOTCHECK_TEST_BACKEND=multipass $(VITEST) --project e2e --project full conformance multipass.test multipass-boots

# Two configs on real LXD VMs, inside an emulated host.
test-vm: build
	sh test/vm-host/run.sh

# The evidence that test/judge/ replays. BOOTS names some of its fixtures.
record-boots: sandbox
	$(BOOTCHECK) sandbox up --release debian-12
	node scripts/record-boots.mjs $(BOOTS)

# The manual's generated pages: docs/reference/ and docs/rules/.
docs: node_modules/.package-lock.json
	$(VITEST) --project unit docs/reference.test --update

nightly: backend
	sh scripts/nightly.sh

bench: sandbox
	for script in render trace audit clouds qemu; do node bench/$$script.mjs || exit; done
	node bench/folders.mjs $(or $(FOLDERS),scenarios/azure-vm scenarios/ec2-instance)
	node bench/all.mjs

chaos: sandbox
	node stress/chaos.mjs
	node stress/chaos.mjs 15 2 --delivery wrapper
	BOOTCHECK_SANDBOX_DIR=$(SANDBOX_DIR)-incus $(BOOTCHECK) sandbox up --backend incus
	BOOTCHECK_SANDBOX_DIR=$(SANDBOX_DIR)-incus node stress/chaos.mjs 15 3
	node stress/chaos.mjs 12 4 --driver qemu

fuzz: build
	BOOTCHECK_FUZZ_SEED=$(SEED) BOOTCHECK_FUZZ_SCALE=20 $(VITEST) --project unit fuzz.test

stress: chaos fuzz
	node stress/scale.mjs
	node stress/repeat.mjs

lint: build tools
	npx biome check .
	npx tsc --noEmit
	npx tsc --project scripts
	ruff check .
	ruff format --check .
	mypy

# The sandbox, on a host with no backend of its own. Where one is installed but broken, the run says how to mend it.
backend: build
	@if $(BOOTCHECK) doctor --json | grep -q '"needs_sandbox": true'; then $(BOOTCHECK) sandbox up; fi

sandbox: build
	$(BOOTCHECK) sandbox up

tools:
	sh scripts/install-tools.sh ruff mypy actionlint
	sh scripts/install-test-packages.sh

build: node_modules/.package-lock.json
	npm run build

node_modules/.package-lock.json: package-lock.json
	@node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b < 20005 ? 1 : 0)' || \
		{ echo "bootcheck needs Node.js 20.5 or later, with npm" >&2; exit 3; }
	npm ci --ignore-scripts
