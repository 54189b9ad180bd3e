//! Makes an LTO link warn if it does not load the plugin. libtool, for one, drops `-fplugin` from link lines.
//!
//! The compile streams a top-level `asm` statement, which warns unless a local symbol is defined. The plugin
//! defines that symbol wherever it generates code.

use super::format_message;
use crate::diagnostics::plugin::Message;
use crate::gcc::{Gcc, LtoStage};

const MARKER_SYMBOL: &str = ".Lclonescan_loaded";

pub fn add_link_warning(gcc: Gcc<'_>) {
    let warning = format_message(Message::LinkWithoutPlugin);
    gcc.add_toplevel_asm(&format!(
        ".ifndef {MARKER_SYMBOL}\n\t.set {MARKER_SYMBOL},1\n\t.warning \"{warning}\"\n\t.endif"
    ));
}

/// Defines `MARKER_SYMBOL`. This must run before GCC writes top-level `asm` statements.
pub fn suppress_link_warning(gcc: Gcc<'_>) {
    if gcc.get_lto_stage() != LtoStage::Off {
        gcc.get_assembly().write(format!("\t.set {MARKER_SYMBOL},1\n").as_bytes());
    }
}
