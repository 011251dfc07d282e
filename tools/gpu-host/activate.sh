# Source this in bash on the GPU host. It unpacks the archives beside it once, into the user's cache folder, and puts
# `node`, `tsx` and `lanegate` on PATH. LANEGATE_ROOT then names the unpacked checkout.
lanegate_activate() {
  local from home
  from="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)" || return
  home="${XDG_CACHE_HOME:-$HOME/.cache}/lanegate/host-$(cat "$from/node.xz" "$from/lanegate.tar.gz" | sha256sum | cut -c1-12)"
  if [ ! -e "$home/bin/lanegate" ]; then
    mkdir -p "$home/bin" "$home/root" &&
      xz --decompress --stdout "$from/node.xz" >"$home/bin/node" &&
      tar -xzf "$from/lanegate.tar.gz" -C "$home/root" &&
      chmod +x "$home/bin/node" "$home/root/apps/runner/dist/cli.js" &&
      ln -sf ../root/node_modules/tsx/dist/cli.mjs "$home/bin/tsx" &&
      ln -sf ../root/apps/runner/dist/cli.js "$home/bin/lanegate" || return
  fi
  export LANEGATE_ROOT="$home/root" PATH="$home/bin:$PATH"
}
lanegate_activate
