# The first Python on the path that Shoal supports. gensim has no wheel for 3.14.
SUPPORTED := import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))
PYTHON ?= $(shell for each in python3 python3.13 python3.12 python3.11; do $$each -c '$(SUPPORTED)' 2>/dev/null && echo $$each && break; done)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: run test test-slow pytest docs reference lint lint-scripts gpu

# The demo: a comparison of methods in this folder, and then a monthly pack of made-up reviews, in a project of its own.
run: .venv/installed build/hotels
	.venv/bin/dvc repro
	cd build/hotels && shoal run
	@echo "The comparison of methods is $(CURDIR)/reports/index.html"
	@echo "The hotels' report is $(CURDIR)/build/hotels/reports/latest.html, with slides and a workbook in latest/ beside it."

build/hotels: | .venv/installed
	rm -f build/reviews.csv && shoal example build/reviews.csv
	cd build && shoal init hotels reviews.csv -k 20 --id Id --time Date --by Hotel --rating Stars --period latest --title "What our guests said"

test: lint lint-scripts pytest

# Three workers keep two cores busy, as many tests wait for a server or a browser.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 .venv/bin/pytest -n 3 --dist loadfile --no-loadscope-reorder

pytest: .venv/installed
	$(PYTEST) -m 'not slow and not manual'

test-slow: .venv/installed
	$(PYTEST) -m slow

docs: .venv/installed
	NO_MKDOCS_2_WARNING=1 .venv/bin/mkdocs build
	$(PYTEST) --dist load -m manual tests/test_docs.py

reference: .venv/installed
	.venv/bin/python docs/reference/generate.py

# mypy and import-linter read the package as the wheel lays it out, with the stages and flows inside it.
lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint && cp -RpL src/shoal build/lint/ && cp -Rp stages flows build/lint/shoal/
	cd build/lint && mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache shoal
	cd build/lint && lint-imports --config ../../pyproject.toml --no-cache

# The page's JavaScript. Only this check needs Node.
lint-scripts: node_modules/installed
	node_modules/.bin/biome check
	node_modules/.bin/tsc

node_modules/installed: package.json
	npm install --no-package-lock --no-audit --no-fund --silent
	touch $@

# make gpu MIRROR=corpora [MODEL=folder] [TONE=folder] [TITLES=titles.parquet]. It installs nothing, so it needs no network.
gpu:
	rm -rf build/gpu && mkdir -p build/gpu && cp -RL src/shoal build/gpu/ && cp -R stages build/gpu/shoal/
	PYTHONPATH="$(CURDIR)/build/gpu:$$PYTHONPATH" python3 benchmarks/gpu.py $(or $(MIRROR),$(error Give MIRROR, a folder with googlenews/ and tweet/)) \
		$(if $(MODEL),--model $(MODEL)) $(if $(TONE),--tone $(TONE)) $(if $(TITLES),--titles $(TITLES)) $(if $(REHEARSE),--rehearse)

.venv/installed: pyproject.toml constraints.txt
	@$(or $(PYTHON),false) -c '$(SUPPORTED)' || { echo 'Shoal needs Python 3.11, 3.12 or 3.13. Install one, or name it: make PYTHON=...'; exit 1; }
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
