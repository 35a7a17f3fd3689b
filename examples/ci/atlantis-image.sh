#!/bin/sh
# Run this while you build the Atlantis server's image, after you install tfwrap and every version that projects use:
#
#   RUN sh atlantis-image.sh /usr/local/bin /opt/tfwrap
#   ENV PATH=/opt/tfwrap:$PATH
#
# On arm64, Alpine needs a compiler to install tfwrap, whose HCL parser has no wheel for it:
#
#   RUN apk add python3 py3-pip python3-dev gcc musl-dev
#
# Atlantis looks on PATH for terraform, tofu, and names such as tofu1.11.5. Each now leads through tfwrap.
# A version that Atlantis downloads by itself does not; ATLANTIS_TF_DOWNLOAD=false prevents that.
set -eu
binaries=$1 shims=$2 tfwrap=$(command -v tfwrap)

mkdir -p "$shims"
for real in "$binaries"/terraform "$binaries"/tofu "$binaries"/terraform[0-9]* "$binaries"/tofu[0-9]*; do
  [ -x "$real" ] || continue
  # Atlantis compares a remote plan's output with the apply's, so the two streams must merge in a fixed order.
  printf '#!/bin/sh\ncase $1 in plan | apply) exec 2>&1 ;; esac\nTFWRAP_BINARY="%s" exec "%s" "$@"\n' \
    "$real" "$tfwrap" >"$shims/${real##*/}"
  chmod +x "$shims/${real##*/}"
done
