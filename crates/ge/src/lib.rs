//! Build, check, dump, save and run Graph Engine graphs on any CPU.
