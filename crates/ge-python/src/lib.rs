//! Internal to ge-rs, with no stable interface: the extension module of the Python package.
