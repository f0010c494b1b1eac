//! A graph as the bytes of an `.air` file, to send to another process.

use ge_formats::disk::{InMemory, failure};
use ge_formats::{FileFormat, WeightFiles, WriteOptions};

use crate::files::read_options;
use crate::operators::is_custom;
use crate::{Graph, Result};

#[doc(hidden)]
impl Graph {
    pub fn encode(&self) -> Result<Vec<u8>> {
        let (graph, mut bytes) = (self.ir(), InMemory::default());
        let options = WriteOptions { is_custom, ..WriteOptions::default() };
        ge_formats::write(
            &*ge_formats::embed_files(&graph)?,
            FileFormat::Air,
            &options,
            &mut bytes,
        )
        .map_err(|error| failure("encode the graph", &error))?;
        Ok(bytes.0)
    }

    /// The graph keeps `bytes` as its weights, uncopied.
    pub fn decode(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Self> {
        let bytes = bytes::Bytes::from_owner(bytes);
        Ok(ge_formats::read(bytes, &WeightFiles::default(), &read_options(true))?.into())
    }
}
