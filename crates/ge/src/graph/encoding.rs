//! A graph as the bytes of an `.air` file, to send to another process.

use ge_formats::{FileFormat, WriteOptions};

use crate::{Code, Diagnostic, Graph, Result};

#[doc(hidden)]
impl Graph {
    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        ge_formats::write(&self.ir(), FileFormat::Air, &WriteOptions::default(), &mut bytes)
            .map_err(|error| Diagnostic::new(Code::Io, format!("cannot encode: {error}")))?;
        Ok(bytes)
    }

    pub fn decode(bytes: Vec<u8>) -> Result<Self> {
        Ok(ge_formats::read(bytes.into(), None, &crate::files::read_options(true))?.into())
    }
}
