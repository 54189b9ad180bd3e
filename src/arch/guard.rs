//! The ISA levels that copies are compiled for, and the assembly that dispatches a call to a copy.
//!
//! A *guard* tests a level's *flag* byte at the entry of the original function. The *detector* is the constructor
//! that sets the flag if the CPU supports the level.
//!
//! ```text
//! f:  cmpb $0, __clonescan_runs_x86_64_v3(%rip)
//!     jne  f.auto_x86_64_v3
//!     ...                                            the original body, unchanged
//! ```
//!
//! The guard jumps before the function modifies its stack or arguments, so it works for any signature. Until the
//! flag is set, for example in resolvers and early constructors, the original body runs.
//!
//! The assembly that this module and each architecture's `guard.rs` put into programs is under the
//! 0BSD licence.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::probe::Probes;

/// The environment variable that limits the level at run time.
const CPU_LIMIT_VARIABLE: &str = "CLONESCAN_CPU";

const FLAG_PREFIX: &str = "__clonescan_runs_";

/// An ISA extension that a copy may use.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature {
    pub name: &'static str,
    /// The index of the CPU information word (a CPUID register or a HWCAP entry) in which `bit` reports the
    /// feature.
    pub word_index: usize,
    pub bit: u32,
    /// The features that GCC enables together with this one.
    pub implies: &'static [&'static str],
}

/// The symbols with which a constructor looks up an environment variable.
pub struct EnvironmentVariable<'a> {
    /// The label of the string `NAME=`.
    pub name: &'a str,
    /// The length of that string, including the `=`.
    pub name_length: usize,
    /// A weak reference to the C library's `__environ`.
    pub environ_symbol: &'a str,
}

/// The parameters of the constructor that sets a level's flag.
pub struct Detector<'a> {
    pub flag: &'a str,
    /// `CLONESCAN_CPU`. The string `NAME=` is followed by the values that allow this level. Each value is
    /// NUL-terminated, and an empty value terminates the list.
    pub limit: EnvironmentVariable<'a>,
    /// A label that the detector can define as a weak reference to the C library's `getauxval`.
    pub getauxval: &'a str,
    /// Maps a [`Feature::word_index`] to the bits that must be set in that word.
    pub get_required_bits: &'a dyn Fn(usize) -> u64,
}

#[allow(unused_variables)]
pub trait Guards: Probes {
    fn list_features(&self) -> &'static [Feature];

    /// Returns the additional features that GCC enables with [`Self::list_features`]. They need no test,
    /// because every CPU with the tested features has them.
    fn list_implicit_features(&self) -> &'static [&'static str] {
        &[]
    }

    /// Returns the standard levels as pairs of name and features. The first is the default.
    fn list_levels(&self) -> &'static [(&'static str, &'static [&'static str])];

    /// Returns the feature that adds only fused multiply-add instructions, if there is one.
    fn get_fma_feature(&self) -> Option<&'static str> {
        None
    }

    /// Returns the argument of the `target` attribute that enables `features`.
    fn format_target_attribute(&self, features: &[&str]) -> String;

    /// Whether guards and copies are known to work under `option`, a `-m` option without that prefix.
    fn is_safe_option(&self, option: &str) -> bool;

    /// Whether the target built-in `name` has the same semantics in a copy.
    fn is_safe_builtin(&self, name: &str) -> bool;

    /// If `mnemonic` requires aligned memory, returns its unaligned equivalent.
    fn find_unaligned_mnemonic(&self, mnemonic: &[u8]) -> Option<Vec<u8>> {
        None
    }

    /// Emits a jump to `copy` that is taken if the byte at `flag` is nonzero.
    fn emit_guard(&self, flag: &str, copy: &str) -> String;

    /// Emits a jump to `label` that is taken if any floating-point trap is unmasked. It runs at function
    /// entry.
    fn emit_trap_guard(&self, label: &str) -> String;

    /// Emits a function body that sets the flag if both `CLONESCAN_CPU` and the CPU allow the level.
    fn emit_detector(&self, detector: &Detector<'_>) -> String;
}

/// A set of features that copies are compiled for, such as x86-64-v3.
#[derive(Clone)]
pub struct Level {
    pub name: String,
    pub guards: &'static dyn Guards,
    /// Closed under [`Feature::implies`].
    features: BTreeSet<&'static Feature>,
}

#[derive(Debug, thiserror::Error)]
#[error("unknown target `{name}` for auto; the targets are {valid_names}")]
pub struct UnknownLevel {
    name: String,
    valid_names: String,
}

/// Parses `names` into distinct levels, sorted by ascending feature count.
pub fn parse_levels<'n>(
    guards: &'static dyn Guards,
    names: impl Iterator<Item = &'n str>,
) -> Result<Vec<Level>, UnknownLevel> {
    let levels: BTreeSet<Level> =
        names.map(|name| Level::from_name(guards, name)).collect::<Result<_, _>>()?;
    Ok(levels.into_iter().collect())
}

impl Ord for Level {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.features.len(), &self.features).cmp(&(other.features.len(), &other.features))
    }
}

impl PartialOrd for Level {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Level {
    fn eq(&self, other: &Self) -> bool {
        self.features == other.features
    }
}

impl Eq for Level {}

fn list_target_names(guards: &dyn Guards) -> BTreeSet<&'static str> {
    let levels = guards.list_levels().iter().map(|&(level, _)| level);
    levels.chain(guards.list_features().iter().map(|feature| feature.name)).collect()
}

/// Whether `symbol` is the constructor that sets a level's flag.
pub fn is_detector_symbol(symbol: &str) -> bool {
    symbol.starts_with(FLAG_PREFIX) && symbol.ends_with(".detect")
}

/// Returns `v3` for `x86-64-v3`.
fn get_short_name(level: &str) -> &str {
    level.rsplit('-').next().unwrap_or(level)
}

impl Level {
    pub fn from_name(guards: &'static dyn Guards, target: &str) -> Result<Self, UnknownLevel> {
        let bare_name = target.strip_prefix("arch=").unwrap_or(target);
        let level = guards
            .list_levels()
            .iter()
            .find(|&&(level, _)| level == bare_name || get_short_name(level) == bare_name);
        let mut pending = level.map_or(vec![bare_name], |(_, features)| features.to_vec());
        let mut features = BTreeSet::new();
        while let Some(name) = pending.pop() {
            let Some(feature) = guards.list_features().iter().find(|feature| feature.name == name) else {
                let valid_names = Vec::from_iter(list_target_names(guards)).join(", ");
                return Err(UnknownLevel { name: target.to_owned(), valid_names });
            };
            if features.insert(feature) {
                pending.extend(feature.implies);
            }
        }
        Ok(Self { name: level.map_or(bare_name, |(level, _)| level).to_owned(), guards, features })
    }

    /// Returns the level that `auto` uses unless the user specifies others.
    pub fn get_default(guards: &'static dyn Guards) -> Self {
        Self::from_name(guards, guards.list_levels()[0].0)
            .expect("every feature of a standard level is in list_features()")
    }

    /// Returns the architecture's standard levels, sorted by ascending feature count.
    pub fn list_standard_levels(guards: &'static dyn Guards) -> Vec<Self> {
        parse_levels(guards, guards.list_levels().iter().map(|&(name, _)| name))
            .expect("every feature of a standard level is in list_features()")
    }

    /// Whether every CPU that supports `other` also supports this level.
    pub fn is_subset_of(&self, other: &Self) -> bool {
        self.features.is_subset(&other.features)
    }

    /// Returns the name in a form that is valid in a symbol.
    pub fn format_symbol_suffix(&self) -> String {
        self.name.replace(['-', '.'], "_")
    }

    /// Returns the features that the detector tests.
    pub fn list_tested_features(&self) -> impl Iterator<Item = &'static str> {
        self.features.iter().map(|feature| feature.name)
    }

    /// Returns the features that a copy adds to those of the original function. The tuning is unchanged.
    pub fn list_added_features(&self, include_fma: bool) -> Vec<&'static str> {
        self.list_tested_features()
            .filter(|&name| include_fma || Some(name) != self.guards.get_fma_feature())
            .collect()
    }

    pub fn format_flag_symbol(&self) -> String {
        format!("{FLAG_PREFIX}{}", self.format_symbol_suffix())
    }

    /// Returns the values of `CLONESCAN_CPU` that allow this level.
    fn list_allowing_limits(&self) -> BTreeSet<&'static str> {
        let allows_level =
            |name: &&str| Self::from_name(self.guards, name).is_ok_and(|limit| self.is_subset_of(&limit));
        list_target_names(self.guards)
            .into_iter()
            .filter(allows_level)
            .flat_map(|name| [name, get_short_name(name)])
            .collect()
    }

    /// Emits the flag and its detector. The linker keeps one detector for each level, and needs no library
    /// for it.
    ///
    /// The flag is outside the comdat group, and no symbol in the group is referenced from outside. Objects
    /// therefore still link after `objcopy` has localized the flag.
    pub fn emit_flag_and_detector(&self) -> String {
        let flag = self.format_flag_symbol();
        let get_required_bits = |word_index: usize| {
            self.features
                .iter()
                .filter(|feature| feature.word_index == word_index)
                .fold(0, |mask, feature| mask | 1 << feature.bit)
        };
        let getauxval = format!(".L{flag}.getauxval");
        let (limit_label, environ_symbol) = (format!(".L{flag}.caps"), format!(".L{flag}.environ"));
        let limit = EnvironmentVariable {
            name: &limit_label,
            name_length: CPU_LIMIT_VARIABLE.len() + 1,
            environ_symbol: &environ_symbol,
        };
        let body = self.guards.emit_detector(&Detector {
            flag: &flag,
            getauxval: &getauxval,
            limit,
            get_required_bits: &get_required_bits,
        });
        let limit_values: String =
            self.list_allowing_limits().iter().map(|value| format!("{value}\\0")).collect();
        format!(
            "\t.pushsection .bss.{flag},\"aw\",%nobits
\t.weak {flag}
\t.hidden {flag}
\t.type {flag},%object
\t.size {flag},1
{flag}:
\t.zero 1
\t.weakref {environ_symbol},__environ
\t.section .rodata.{flag},\"aG\",%progbits,{flag}.detect,comdat
{limit_label}:
\t.string \"{CPU_LIMIT_VARIABLE}={limit_values}\"
\t.section .text.{flag},\"axG\",%progbits,{flag}.detect,comdat
\t.p2align 2
\t.type {flag}.detect,%function
{flag}.detect:
{body}\t.size {flag}.detect,.-{flag}.detect
\t.section .init_array.00100,\"awG\",%init_array,{flag}.detect,comdat
\t.p2align 3
\t.quad {flag}.detect
\t.popsection
"
        )
    }
}
