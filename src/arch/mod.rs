//! Architecture-specific code: instruction classification, resolver conditions, guards, probes and the targets
//! that remedies suggest. Each architecture has a directory here and a block in `gcc-compat.h`.
//!
//! ```text
//! Architecture    Dialect    Remedies    Guards and Probes (for `auto` and `tune`)
//! x86             yes        yes         yes
//! aarch64         yes        yes         yes
//! power           yes        generic     no
//! ```

mod aarch64;
pub mod guard;
mod power;
pub mod probe;
pub mod remedies;
mod x86;

use crate::asm::Dialect;
use crate::ir::{Features, Selector};
use guard::Guards;
use remedies::{GenericRemedies, Remedies};

#[allow(unused_variables)]
pub trait Architecture: Sync {
    fn get_dialect(&self, intel_syntax: bool) -> &'static dyn Dialect;

    /// Returns the ISA features that the variant for `target` may use. `flags` are GCC's ISA flags for the
    /// function.
    fn normalize_features(&self, target: &str, flags: Features) -> Features {
        flags
    }

    /// Returns the kind of CPU test that a resolver performs before it selects the variant for `target`.
    fn classify_selector(&self, target: &str) -> Selector;

    fn get_remedies(&self) -> &'static dyn Remedies {
        &GenericRemedies
    }

    /// Returns `None` if `auto` does not support this architecture.
    fn get_guards(&self) -> Option<&'static dyn Guards> {
        None
    }
}

/// The supported architectures, with the names that the shim reports.
pub const ARCHITECTURES: [(&str, &dyn Architecture); 3] =
    [("aarch64", &aarch64::Aarch64), ("power", &power::Power), ("x86", &x86::X86)];

pub fn find_architecture(name: &str) -> Option<&'static dyn Architecture> {
    ARCHITECTURES.iter().find(|&&(candidate, _)| candidate == name).map(|&(_, architecture)| architecture)
}

/// If `architecture` is `None`, returns a dialect that recognizes only labels and directives.
pub fn get_dialect(architecture: Option<&dyn Architecture>, intel_syntax: bool) -> &'static dyn Dialect {
    struct GenericDialect;

    impl Dialect for GenericDialect {}

    architecture.map_or(&GenericDialect, |architecture| architecture.get_dialect(intel_syntax))
}

fn starts_with_any(mnemonic: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| mnemonic.starts_with(prefix))
}
