#!/usr/bin/env bash
# Builds the package, installs it in the environment target/python, and runs its tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")"

venv=../../target/python
[ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --disable-pip-version-check '.[spark]' -r tests/requirements.txt
exec "$venv/bin/python" -m pytest -p no:cacheprovider -ra "$@"
