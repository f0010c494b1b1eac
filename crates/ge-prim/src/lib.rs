//! Internal to ge-rs, with no stable interface: primitives, their shape rules, inference and the reference evaluator.
