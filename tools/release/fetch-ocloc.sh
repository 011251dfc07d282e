#!/usr/bin/env bash
# Unpacks Intel's offline compiler from Debian unstable into DIR, and writes DIR/ocloc to start it.
# Nothing is installed: apt gets lists of its own, and the compiler runs on that tree's own C library.
set -euo pipefail
dir="$(realpath -m "$1")"
mkdir -p "$dir"/{lists/partial,cache/archives/partial,root}
: >"$dir/status"

mirror="$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m1 '/debian/$' || true)"
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
echo "deb [arch=amd64 signed-by=$keyring] ${mirror:-https://deb.debian.org/debian/} unstable main" >"$dir/sources.list"
apt=(apt-get -qq -o "Dir::Etc::SourceList=$dir/sources.list" -o Dir::Etc::SourceParts=/dev/null
  -o "Dir::State::Lists=$dir/lists" -o "Dir::State::Status=$dir/status" -o "Dir::Cache=$dir/cache"
  -o Debug::NoLocking=1 -o Acquire::Languages=none)
"${apt[@]}" update
"${apt[@]}" install --yes --download-only --no-install-recommends intel-ocloc libigc2 libigdfcl2
for package in "$dir"/cache/archives/*.deb; do dpkg -x "$package" "$dir/root"; done
rm -r "$dir/cache" "$dir/lists"

cat >"$dir/ocloc" <<'START'
#!/bin/sh
root="$(dirname "$0")/root/usr"
lib="$root/lib/x86_64-linux-gnu"
exec "$lib/ld-linux-x86-64.so.2" --library-path "$lib:$root/lib" "$(ls "$root"/bin/ocloc* | tail -n 1)" "$@"
START
chmod +x "$dir/ocloc"
