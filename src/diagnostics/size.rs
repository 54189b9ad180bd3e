//! Formats code sizes for diagnostics.

use crate::ir::Size;

/// Formats `size` with its unit: "1 byte", "~2,048 bytes".
pub fn format_bytes(size: Size) -> String {
    format!("{size} {}", if size.bytes == 1 { "byte" } else { "bytes" })
}
