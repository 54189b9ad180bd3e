//! Detects where GCC made different inlining decisions in the variants of one function.
//!
//! ```text
//! f.default   inlines helper(), and so calls __popcountdi2
//! f.avx2      calls helper(): a lost inlining. The missing call to __popcountdi2 is no gain.
//! ```

use super::UnitAnalysis;
use super::gain::{Gain, list_exclusive_calls};
use crate::ir::names::{strip_simd_prefix, strip_suffixes};
use crate::ir::{Call, CalleeLocation, GroupKind, VariantId};

impl<'u> UnitAnalysis<'u> {
    /// Finds a call from variant `id` to a local function that the default variant inlines.
    pub(crate) fn find_lost_inlining(&self, id: VariantId) -> Option<&'u Call> {
        if self.get_group(id).kind != GroupKind::Cloned {
            return None;
        }
        let variant = self.get_variant(self.follow_jumps(id));
        let default = self.get_variant(self.follow_jumps(self.get_default_sibling(id)));
        let is_inlined_in_default = |call: &Call| {
            default.calls.iter().all(|other| get_source_symbol(other) != get_source_symbol(call))
        };
        list_exclusive_calls(variant, default)
            .find(|call| call.callee != CalleeLocation::External && is_inlined_in_default(call))
    }

    /// Like [`estimate_gain`](Self::estimate_gain), but omits `avoided_call` if that call may only have moved into
    /// a local function that `reference` inlines and `id` does not.
    pub(crate) fn estimate_direct_gain(&self, id: VariantId, reference: VariantId) -> Gain<'u> {
        let body = self.follow_jumps(id);
        let reference_calls = &self.get_variant(self.follow_jumps(reference)).calls;
        let is_in_reference = |call: &Call| {
            reference_calls
                .iter()
                .any(|other| get_inlining_key(&other.symbol) == get_inlining_key(&call.symbol))
        };
        let mut calls = self.get_variant(body).calls.iter().zip(self.get_call_targets(body));
        let inlines_less = calls.any(|(call, callee_variant)| {
            callee_variant.is_none() && call.callee != CalleeLocation::External && !is_in_reference(call)
        });
        let mut gain = self.estimate_gain(id, reference);
        if inlines_less {
            gain.avoided_call = None;
        }
        gain
    }
}

/// Returns the callee's symbol without a SIMD clone's prefix or the suffixes of GCC's other clones.
pub fn get_source_symbol(call: &Call) -> &str {
    strip_suffixes(strip_simd_prefix(&call.symbol))
}

/// Returns the function that `symbol` is a clone of, and whether it is the remainder left by partial inlining.
fn get_inlining_key(symbol: &str) -> (&str, bool) {
    (strip_suffixes(symbol), symbol.contains(".part."))
}
