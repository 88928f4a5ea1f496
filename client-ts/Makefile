# The linters and the generator of src/protocol.ts are the extension's, which shares that file.
LINTERS := ../editor-ext/node_modules/.bin

.PHONY: lint

dist/ctxsieve.tgz: $(wildcard src/*.ts) node_modules/.package-lock.json tsconfig.json README.md
	rm -rf dist
	npm run --silent build
	cp ../LICENSE LICENSE
	mv "$$(npm pack --silent)" $@

lint: node_modules/.package-lock.json
	node_modules/.bin/tsc --noEmit
	$(LINTERS)/eslint --config ../editor-ext/eslint.config.mjs src
	$(LINTERS)/prettier --check --log-level warn src

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --ignore-scripts --loglevel error
	touch $@
