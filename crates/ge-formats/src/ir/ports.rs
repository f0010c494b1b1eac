//! Matches the ports of a node in a file with those of its prototype.

use ge_ir::{Port, PortDef, PortKind};

/// Turns a name such as `x0` into a member of one of the `dynamic` ports, the longest that fits.
pub(super) fn split_member<'a>(port: &mut Port, dynamic: impl Iterator<Item = &'a str>) {
    let member_of = |stem: &'a str| {
        let member: u32 = port.name.strip_prefix(stem)?.parse().ok()?;
        (format!("{stem}{member}") == port.name).then_some((stem, member))
    };
    if let Some((stem, member)) = dynamic.filter_map(member_of).max_by_key(|(stem, _)| stem.len()) {
        (port.name, port.member) = (stem.into(), Some(member));
    }
}

fn position(port: &Port, declared: &[PortDef]) -> Option<usize> {
    let is_member = port.member.is_some();
    declared.iter().position(|d| d.name == port.name && (d.kind == PortKind::Dynamic) == is_member)
}

/// Gives `ports` the prototype's names: by their own names or, where none is known, by position.
pub(super) fn bind(ports: &mut [Port], declared: &[PortDef]) {
    let dynamic = declared.iter().filter(|port| port.kind == PortKind::Dynamic);
    for port in ports.iter_mut().filter(|port| port.member.is_none()) {
        if position(port, declared).is_none() {
            split_member(port, dynamic.clone().map(|port| port.name.as_str()));
        }
    }
    if ports.iter().any(|port| position(port, declared).is_some()) {
        return;
    }
    let dynamic = dynamic.count();
    let members = ports.len().saturating_sub(declared.len() - dynamic).checked_div(dynamic);
    let names = declared.iter().flat_map(|port| {
        let is_dynamic = port.kind == PortKind::Dynamic;
        let count = if is_dynamic { members.unwrap_or(0) as u32 } else { 1 };
        (0..count).map(move |member| (port.name.clone(), is_dynamic.then_some(member)))
    });
    for (port, name) in ports.iter_mut().zip(names) {
        (port.name, port.member) = name;
    }
}

/// Puts bound inputs, each with its producer's name, in the prototype's order, with a hole for each
/// that the file left out. Inputs that the prototype lacks leave everything where it is.
pub(super) fn arrange(inputs: &mut Vec<(Port, String)>, declared: &[PortDef]) {
    if inputs.iter().any(|(port, _)| position(port, declared).is_none()) {
        return;
    }
    for def in declared.iter().filter(|def| def.kind != PortKind::Dynamic) {
        if !inputs.iter().any(|(port, _)| port.name == def.name) {
            inputs.push((Port::new(def.name.clone()), String::new()));
        }
    }
    inputs.sort_by_key(|(port, _)| (position(port, declared), port.member));
}
