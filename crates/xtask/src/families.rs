//! The built-in operators, a file for each family, and the files that gather those.

use ge_ir::SmolStr;
use ge_opdef::Registry;
use ge_opdef::generate::{File, Prototypes::BuiltIn, c, cpp, python, rust};

use crate::manual;

const INCLUDE: &str = "crates/ge-capi/include";

const CLASSES_NEED: &str = "\n#include <ge/ge_api.h>\n#include <graph/operator_reg.h>\n";

/// The folders that hold nothing but generated files.
pub const FOLDERS: [&str; 5] = [
    "python/ge/es/_families",
    "crates/ge/src/es/all",
    "crates/ge-capi/include/ge/es",
    "crates/ge-capi/include/ge/ops",
    "docs/operators",
];

/// The operators of one header.
pub struct Family {
    pub name: SmolStr,
    pub operators: Registry,
}

pub fn split(registry: &Registry) -> Vec<Family> {
    let family = |ops: &[std::sync::Arc<ge_ir::OpDef>]| {
        let mut operators = Registry::default();
        ops.iter().for_each(|op| operators.insert(op.clone()));
        Family { name: ops[0].family.clone(), operators }
    };
    registry.iter().as_slice().chunk_by(|a, b| a.family == b.family).map(family).collect()
}

pub fn files(families: &[Family], additions: &Registry) -> Vec<File> {
    let [python_folder, rust_folder, functions, classes, pages] = FOLDERS;
    let banner = BuiltIn.banner();
    let each = |line: &dyn Fn(&Family) -> String| String::from_iter(families.iter().map(line));
    let header = |folder: &str, extension: &str| {
        let includes = each(&|f| format!("#include <ge/{folder}/{}.{extension}>\n", f.name));
        format!("/* {banner} */\n#pragma once\n\n{includes}")
    };
    let modules = each(&|f| format!("mod {0};\npub use {0}::*;\n", f.name));
    let mut files = vec![
        ("python/ge/es/_builtin.py".into(), python_index(families)),
        (format!("{python_folder}/__init__.py"), format!("# {banner}\n")),
        (format!("{rust_folder}.rs"), format!("// {banner}\n{}\n{modules}", rust::HEAD)),
        (format!("{INCLUDE}/ge/es_all.h"), header("es", "h")),
        (format!("{INCLUDE}/ge/es_all.hpp"), header("es", "hpp")),
        (format!("{INCLUDE}/ge/all_ops.h"), header("ops", "h") + CLASSES_NEED),
        (format!("{pages}.md"), manual::index(families)),
    ];
    for family @ Family { name, operators } in families {
        files.extend([
            (format!("{python_folder}/{name}.py"), python::built_in_module(operators, additions)),
            (format!("{rust_folder}/{name}.rs"), rust::module(operators, BuiltIn)),
            (format!("{functions}/{name}.h"), c::header(operators, BuiltIn)),
            (format!("{functions}/{name}.hpp"), cpp::header(operators, BuiltIn)),
            (format!("{classes}/{name}.h"), cpp::classes(operators)),
            (format!("{pages}/{name}.md"), manual::page(family, additions)),
        ]);
    }
    files.into_iter().map(|(path, text)| File { path, text }).collect()
}

/// Which family has each name, so that `ge.es.all` imports only those that a program uses.
fn python_index(families: &[Family]) -> String {
    let (mut imports, mut rows) = (String::new(), String::new());
    for Family { name, operators } in families {
        imports += &format!("    from ge.es._families.{name} import *\n");
        rows += &format!("    \"{name}\": \"{}\",\n", python::exports(operators).join(" "));
    }
    format!(
        "# {}\n# fmt: off\n# ruff: noqa\n\"\"\"The names that each family's module defines.\"\"\"\n\n\
         from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n{imports}\nNAMES = {{\n{rows}}}\n",
        BuiltIn.banner()
    )
}
