# Gives any Linux image the user `sandbox`, and a Python for the guest program.
set -eu

if ! grep -q '^sandbox:x:10001:' /etc/passwd; then
  sed -i '/^sandbox:/d' /etc/passwd /etc/group
  echo 'sandbox:x:10001:10001::/home/sandbox:/bin/sh' >>/etc/passwd
  echo 'sandbox:x:10001:' >>/etc/group
fi
mkdir -p /home/sandbox /opt/env/node_modules
[ -e /node_modules ] || ln -sfn /opt/env/node_modules /node_modules
# Toolchains are often installed under root's home.
[ ! -d /root ] || chmod o+rx /root

link_python() {
  for python in python3 /usr/bin/python3 /usr/local/bin/python3 /opt/*conda*/bin/python3; do
    if found=$("$python" -c 'import ctypes, os, sys
assert sys.version_info >= (3, 8)
print(os.path.realpath(sys.executable))' 2>/dev/null); then
      ln -sf "$found" /opt/canonset/python
      return
    fi
  done
  return 1
}

link_python && exit
if command -v apt-get; then
  apt-get update -qq && apt-get install -qq --no-install-recommends python3
elif command -v apk; then
  apk add --no-cache python3
elif command -v dnf; then
  dnf install -y python3
fi
link_python || { echo 'The image needs Python 3.8 or later on its PATH.' && exit 1; }
