#!/usr/bin/env bash
# Runs the kernel tests on an Ice Lake that Bochs emulates, for machines without AVX-512 or VNNI:
#     test-vnni.sh LINUX_KERNEL [FILTER...]
# On Debian it needs bochs, bochs-term, bochsbios, vgabios, syslinux, mtools, cpio and busybox-static.
set -euo pipefail
kernel=$(realpath "$1")
cd "$(dirname "$0")/.."
tests=$(cargo test -p ge-kernels --locked --test it --no-run --message-format json-render-diagnostics |
    sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work"/{root,disc}
cp "$tests" "$work/root/tests"
ldd "$tests" | grep -o '/[^ ]*' | xargs cp --parents --target-directory "$work/root"
cd "$work"

cp /bin/busybox root
cat > root/init << END
#!/busybox sh
/busybox mkdir /proc && /busybox mount -t proc proc /proc
# Without VNNI, only the int8 kernels differ. Bochs rounds ties to float16 wrongly, and that
# cast is the same code as on AVX2.
/busybox grep -o avx512_vnni /proc/cpuinfo &&
    GE_RS_ISA=avx512vnni /tests --test-threads 1 --skip pool:: --skip round_to_even ${*:2} &&
    GE_RS_ISA=avx512 /tests --test-threads 1 int8:: && echo both sets passed
/busybox sleep 1
/busybox poweroff -f
END
chmod +x root/init
(cd root && find . | cpio --quiet -o -H newc) > disc/initrd
cp "$kernel" disc/linux
# Linux hangs or drops AVX if it believes what Bochs says of the features that are cleared here.
echo 'default linux initrd=initrd console=ttyS0,115200 quiet mitigations=off' \
    'clearcpuid=xsaves,xsavec,pku,fsrm cryptomgr.notests' > disc/syslinux.cfg
mformat -C -i disc.img -t 128 -h 16 -s 63 ::
mcopy -i disc.img disc/* ::
syslinux disc.img

cat > bochsrc << 'END'
cpu: model=corei7_icelake_u, ips=50000000
megs: 512
ata0-master: type=disk, path=disc.img, cylinders=128, heads=16, spt=63
boot: disk
com1: enabled=1, mode=file, dev=console
display_library: term
speaker: enabled=0
sound: driver=dummy
log: log
END
echo continue > commands
# Bochs draws on a terminal of its own, and stops once that is full of what nobody has read.
TERM=xterm timeout --signal KILL 1800 bochs -q -rc commands 2>&1 > /dev/null < /dev/null |
    sed -un 's/^Bochs connected to screen "\(.*\)"/\1/p' |
    while read -r screen; do { stty raw -echo && cat; } < "$screen" &> /dev/null; done || true
cat console
grep -q 'both sets passed' console
