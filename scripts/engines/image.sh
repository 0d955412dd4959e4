#!/usr/bin/env bash
# Usage: image.sh OUT.tar NAME PROGRAM...
# Makes the image localhost/NAME:1 from this machine's busybox and these programs, so that no registry is needed.
set -eu
out=$1 name=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root
mkdir -p "$root"/{bin,usr/bin,etc,tmp,root}
chmod 755 "$root"
chmod 1777 "$root/tmp"
echo 'root:x:0:0::/root:/bin/sh' >"$root/etc/passwd"

cp "$(command -v busybox)" "$root/bin/"
for applet in $(busybox --list); do [ -e "$root/bin/$applet" ] || ln -s busybox "$root/bin/$applet"; done
ln -s /bin/env "$root/usr/bin/env"
for program; do
  cp -L "$program" "$root/usr/bin/"
  ldd "$(readlink -f "$program")" | grep -o '/[^ ]*' | xargs -I{} cp -L --parents {} "$root"
done

tar -C "$root" -cf "$work/layer.tar" .
layer=$(sha256sum "$work/layer.tar" | cut -d' ' -f1)
architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
cat >"$work/config.json" <<END
{"architecture": "$architecture", "os": "linux", "rootfs": {"type": "layers", "diff_ids": ["sha256:$layer"]},
 "config": {"Env": ["PATH=/usr/bin:/bin"], "Cmd": ["sh", "-c", "trap exit TERM; sleep 99999 & wait"]}}
END
echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"localhost/$name:1\"], \"Layers\": [\"layer.tar\"]}]" >"$work/manifest.json"
tar -C "$work" -cf "$out" manifest.json config.json layer.tar
chmod 644 "$out"
