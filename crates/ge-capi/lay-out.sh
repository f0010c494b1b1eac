#!/usr/bin/env bash
# Installs the headers beside this script and a built library, also under the folders and names of
# GE's toolkit. `install.sh` and `ge toolkit` both end here.
#
#     lay-out.sh PREFIX LIBRARY VERSION
#     lay-out.sh PREFIX                    only says whether PREFIX may be written
set -euo pipefail
prefix=$1
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

holders_of_include=(atc fwkacllib acllib)
holders_of_all_ops=(opp/op_proto/built-in/inc opp/built-in/op_proto/inc)
holders_of_libraries=(lib64 atc/lib64 atc/lib64/stub compiler/lib64 fwkacllib/lib64
    fwkacllib/lib64/stub acllib/lib64 opp/op_proto/built-in opp/built-in/op_proto)
libraries=(graph graph_base ge_compiler ge_runner fmk_parser ascendcl fe optiling acl_op_compiler
    acl_dvpp_mpi opsproto)
notes=(set_env.sh {x86_64,arm64,aarch64}-linux/ascend_toolkit_install.info)
mark=ge-rs

refuse() {
    echo "error: $prefix $1. Nothing was written: choose another folder." >&2
    exit 1
}

[[ -n $prefix ]] || refuse "is no name"
[[ -d $prefix || ! -e $prefix ]] || refuse "is not a folder"
for folder in "${holders_of_libraries[@]}" lib; do
    for name in "${libraries[@]}"; do
        path=$folder/lib$name.so
        [[ ! -e $prefix/$path || $(readlink "$prefix/$path") == */libge_capi.* ]] ||
            refuse "holds a real toolkit, with $path"
    done
done
for path in "${notes[@]}" ascend-toolkit {.,atc,compiler,fwkacllib,acllib,opp,runtime}/version.info \
    ascend_toolkit_install.info; do
    [[ ! -e $prefix/$path ]] || grep -qs "$mark" "$prefix/$path" ||
        refuse "holds a real toolkit, with $path"
done
for path in "${holders_of_include[@]/%//include}" "${holders_of_all_ops[@]/%//all_ops.h}"; do
    [[ ! -e $prefix/$path || -L $prefix/$path ]] || refuse "holds a real toolkit, with $path"
done
for path in include/{graph,acl,ge,parser}; do
    [[ ! -e $prefix/$path || -e $prefix/include/ge/c_api.h ]] ||
        refuse "holds a real toolkit, with $path"
done

folders=(lib/cmake/ge lib/pkgconfig "${holders_of_libraries[@]}" "${holders_of_all_ops[@]}")
folders+=({x86_64,arm64,aarch64}-linux)
while IFS= read -r folder; do folders+=("$folder"); done < <(cd "$here" && find include -type d)
for folder in "${folders[@]}"; do
    while [[ $folder != . ]]; do
        [[ ! -L $prefix/$folder ]] || refuse "has a link at $folder, which could lead out of it"
        folder=$(dirname "$folder")
    done
done
[[ $# -gt 1 ]] || exit 0
library=$2
version=$3

mkdir -p -- "$prefix"
cd -- "$prefix"
mkdir -p "${folders[@]}"

# Writes standard input in place of a file or a link, and never through one.
put() {
    rm -f "$1"
    cat > "$1"
}

# Makes the link $2 to $1, both from the prefix, so that the whole can be moved.
link() {
    rm -f "$2"
    ln -s "$(dirname "$2" | sed 's|[^/][^/]*|..|g')/$1" "$2"
}

while IFS= read -r file; do put "$file" < "$here/$file"; done < <(cd "$here" && find include -type f)
for file in lib/cmake/ge/geConfig{,Version}.cmake lib/pkgconfig/ge.pc; do
    sed "s/@VERSION@/$version/" "$here/$file" | put "$file"
done
installed=lib/$(basename "$library")
put "$installed" < "$library"
chmod 755 "$installed"

for folder in "${holders_of_include[@]}"; do link include "$folder/include"; done
for folder in "${holders_of_all_ops[@]}"; do link include/ge/all_ops.h "$folder/all_ops.h"; done
for folder in "${holders_of_libraries[@]}"; do
    for name in "${libraries[@]}"; do link "$installed" "$folder/lib$name.so"; done
done
# Programs choose their code by this version, and need its third dot.
for file in "${notes[@]:1}"; do
    printf 'package_name=%s %s\nversion=6.0.1.alpha001\n' "$mark" "$version" | put "$file"
done
put set_env.sh < "$here/set_env.sh"
echo "installed ge $version in $PWD"
