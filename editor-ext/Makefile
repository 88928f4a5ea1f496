BIN := node_modules/.bin

.PHONY: vsix lint generate

vsix: node_modules/.package-lock.json
	rm -rf dist
	cd .. && .venv/bin/python -m hatchling build --target wheel --directory editor-ext/dist/wheel
	$(BIN)/esbuild src/extension.ts src/uninstall.ts --bundle --minify --platform=node --target=node20 \
		--external:vscode --outdir=dist --log-level=warning
	$(BIN)/esbuild page=src/page/main.ts page=src/page/page.css --bundle --minify --target=chrome122 \
		--outdir=dist --log-level=warning
	cp ../LICENSE LICENSE
	npm ls --omit=dev --all --parseable | tail -n +2 | \
		while read -r package; do cat "$$package"/L[Ii][Cc]*; done > dist/ThirdPartyNotices.txt
	$(BIN)/vsce package --no-dependencies --allow-missing-repository --no-rewrite-relative-links \
		--out ctxsieve.vsix

lint: node_modules/.package-lock.json
	node generate.mjs --check
	$(BIN)/tsc
	$(BIN)/tsc --project src/page
	$(BIN)/eslint src
	$(BIN)/prettier --check --log-level warn src *.mjs

generate: node_modules/.package-lock.json
	node generate.mjs

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --ignore-scripts --loglevel error
	touch $@
