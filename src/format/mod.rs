//! The file formats: records, plans, baselines and trial files. docs/formats.md specifies the versioned ones.

pub mod baseline;
pub mod plan;
pub mod record;
pub mod trial;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The size limit of a plan or a baseline. Each compile reads the whole plan.
pub const MAX_TEXT_BYTES: u64 = 16 << 20;

/// Reads a plan or a baseline. Fails without reading further if it exceeds [`MAX_TEXT_BYTES`].
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_TEXT_BYTES {
        return Err(io::Error::other(format!(
            "the file is too large: a plan or baseline can have at most {MAX_TEXT_BYTES} bytes; check the path"
        )));
    }
    String::from_utf8(bytes).map_err(io::Error::other)
}
