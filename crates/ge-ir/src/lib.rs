//! Internal to ge-rs, with no stable interface: data types, tensors, graphs and diagnostics.
