//! The ge command.
