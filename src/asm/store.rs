//! Interns normalized functions and assigns a digest to each distinct machine code.
//!
//! Most variants duplicate another variant's code, so each distinct text is profiled only once. A hash match is
//! always confirmed by comparing the contents.
//!
//! ```text
//! f.default  text A                                        new entry, digest = key(A)
//! f.sse4     text A                                        the same entry
//! f.avx      text A with equivalent alignment directives   new entry, digest = key(A)
//! f.avx2     text B                                        new entry, digest = key(B)
//! ```

use std::sync::Arc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::listing::Listing;
use super::padding::{self, AssemblerError};
use super::profile::Profiler;
use super::{Dialect, NormalizedFunction};
use crate::hash;
use crate::ir::Profile;

#[derive(Default)]
pub struct CodeStore {
    /// Mixed into the key of code that references unit-local data, so that it matches no code in another LTO
    /// partition.
    pub salt: u64,
    /// The last error from a padding comparison. The two texts are then treated as different.
    pub assembler_error: Option<AssemblerError>,
    entries: FxHashMap<u128, StoredCode>,
    /// The distinct digests for each pair of comparison set and instruction count.
    digests_by_size: FxHashMap<(u64, u32), Vec<u128>>,
    profiler: Profiler,
}

pub struct StoredCode {
    text: Box<[u8]>,
    constants: Box<[u8]>,
    /// The key of this entry, or of an earlier entry that assembles to the same bytes.
    pub digest: u128,
    pub profile: Arc<Profile>,
    /// A hash of the names of the approximate operations that the code uses.
    pub approximation_hash: u64,
    /// For each of [`NormalizedFunction::functions`], whether it is referenced inside a loop.
    pub calls_in_loop: Vec<bool>,
}

impl CodeStore {
    /// Returns the entry for `normalized`, and creates it if necessary. Only functions with the same
    /// `comparison_set` are tested for equivalent padding.
    pub fn intern_function(
        &mut self,
        listing: &Listing<'_>,
        normalized: &NormalizedFunction<'_>,
        comparison_set: u64,
        dialect: &dyn Dialect,
    ) -> &StoredCode {
        let prepend_length = |contents: &&[u8]| [&(contents.len() as u64).to_le_bytes(), *contents].concat();
        let constants: Box<[u8]> = normalized.constants.iter().flat_map(prepend_length).collect();
        let seed = hash::hash_bytes(&constants) ^ if normalized.is_unit_local { self.salt } else { 0 };
        let mut key = xxh3_128_with_seed(&normalized.text, seed);
        while let Some(entry) = self.entries.get(&key) {
            if *entry.text == *normalized.text && entry.constants == constants {
                return &self.entries[&key];
            }
            key = key.wrapping_add(1);
        }

        let nesting = normalized.compute_loop_nesting(listing, dialect);
        let (profile, approximate_operations) =
            self.profiler.compute_profile(listing, normalized, &nesting, dialect);
        let approximations =
            hash::hash_words(approximate_operations.iter().map(|name| hash::hash_bytes(name.as_bytes())));
        let mut calls_in_loop = vec![false; normalized.functions.len()];
        for &(statement_index, function_index) in &normalized.calls {
            calls_in_loop[function_index] |= nesting.statement_loops[statement_index] != 0;
        }

        let candidates = self.digests_by_size.entry((comparison_set, profile.instruction_count)).or_default();
        let is_same_code = |other: &&u128| {
            let other = &self.entries[*other];
            other.constants == constants
                && padding::is_padding_equivalent(&other.text, &normalized.text, dialect).unwrap_or_else(
                    |error| {
                        self.assembler_error = Some(error);
                        false
                    },
                )
        };
        let digest = candidates.iter().find(is_same_code).copied().unwrap_or(key);
        if digest == key {
            candidates.push(key);
        }
        let (text, profile) = (normalized.text.as_slice().into(), Arc::new(profile));
        self.entries.entry(key).or_insert(StoredCode {
            text,
            constants,
            digest,
            profile,
            approximation_hash: approximations,
            calls_in_loop,
        })
    }

    /// Returns the normalized assembly for `digest`, or an empty slice if `digest` is unknown.
    pub fn get_text(&self, digest: u128) -> &[u8] {
        self.entries.get(&digest).map_or(&[], |entry| &entry.text)
    }
}
