//! Checks that the running GCC is the one whose headers the shim was built with.

use std::fmt;

use super::{Gcc, sys};

/// Identifies a GCC build. GCC's `plugin_default_version_check` is too strict: it compares whole configure
/// lines, which relocated toolchains rewrite.
#[derive(Debug, PartialEq)]
pub(super) struct Release {
    version: String,
    date: String,
    target: String,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "built for {built_for}, but this is {running_release}; rebuild it with `clonescan install --gcc COMPILER` \
     or `CLONESCAN_GCC=COMPILER cargo build --release`"
)]
pub(super) struct Mismatch {
    built_for: Release,
    running_release: Release,
}

impl Release {
    pub(super) fn new(gcc: Gcc<'_>, release: sys::cs_release) -> Self {
        let configuration = gcc.decode_text(release.configuration);
        let target = configuration.split(' ').find_map(|option| option.strip_prefix("--target="));
        Self {
            version: gcc.decode_text(release.version).into_owned(),
            date: gcc.decode_text(release.date).into_owned(),
            target: target.unwrap_or("this host").to_owned(),
        }
    }

    pub(super) fn check_matches(self, running: Self) -> Result<(), Box<Mismatch>> {
        if self == running {
            Ok(())
        } else {
            Err(Box::new(Mismatch { built_for: self, running_release: running }))
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GCC {} ({}) for {}", self.version, self.date, self.target)
    }
}
