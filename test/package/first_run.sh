#!/usr/bin/env bash
# Run by scripts/test-package in a root that has only the package and what it depends on.
set -euo pipefail
trap 'echo "failed: $BASH_COMMAND" >&2' ERR

as_bot() { runuser -u trunkwatch -- "$@"; }
commit() {
  as_bot tee build.sh >/dev/null <<<"$1"
  as_bot git add -A
  as_bot git -c user.name=Ada -c user.email=ada@example.org commit -qm "$2"
}

install -d -o trunkwatch /srv/first
cd /srv/first
as_bot git init -q -b main
printf 'rule run\n  command = sh build.sh && touch built\nbuild built: run build.sh\n' | as_bot tee build.ninja >/dev/null
commit 'echo building' Begin
config=/etc/trunkwatch/first.toml
printf 'state_dir = "/var/lib/trunkwatch/first"\n[source]\nurl = "/srv/first"\n' >"$config"

as_bot trunkwatch check --config "$config"
as_bot trunkwatch run --once --config "$config"
commit 'echo "zoo.c:3:7: error: no zebra"; exit 1' "Feed the zebra"
status=0
as_bot trunkwatch run --once --config "$config" | tee /tmp/report || status=$?
((status == 1))
grep -q 'Culprit: .* Feed the zebra' /tmp/report
as_bot trunkwatch search --config "$config" zebra

for file in man/man1/trunkwatch.1 bash-completion/completions/trunkwatch doc/trunkwatch/examples/llvm.toml; do
  [[ -s /usr/share/$file ]]
done
