//! Internal to ge-rs, with no stable interface: the REG_OP parser, the registry and source generation.
