# Runs the install command that it is given. An old source distribution may need a feature that
# setuptools has since dropped, so a failed build is tried again with the last release that had them.
log=$(mktemp)
"$@" >"$log" 2>&1 && exit
if grep -qE "pkg_resources|use_2to3|from 'setuptools|named 'setuptools[.]|setup command" "$log"; then
    UV_BUILD_CONSTRAINT=$PWD/old-builders.txt "$@" >/dev/null 2>&1 && exit
fi
cat "$log"
exit 1
