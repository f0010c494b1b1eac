//! Internal to ge-rs, with no stable interface: numerics on slices, and the thread pool.
