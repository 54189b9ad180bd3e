//! Formats the explanations of verdicts and gains. They describe differences in code, and make no claim about speed.
//!
//! ```text
//! Identical    identical to f.default
//! Equivalent   equivalent to f.avx: only register allocation or instruction order differs
//! Marginal     marginal: differs from popcnt only in VEX encoding
//! Useful       256-bit vectors in the loop at a.c:2; default has 128-bit vectors
//! ```

use std::cmp::Reverse;

use super::rejection::{format_avoided_call, format_operation, format_width};
use crate::analysis::gain::{Gain, Saving, summarize_operations};
use crate::analysis::inlining::get_source_symbol;
use crate::analysis::{Demangle, UnitAnalysis, Verdict};
use crate::ir::names::is_numbered;
use crate::ir::{Encoding, GroupKind, VariantId};

impl UnitAnalysis<'_> {
    /// Formats the explanation that the dump prints in parentheses after the symbol of variant `id`.
    pub fn format_verdict_reason(&self, id: VariantId, demangle: Demangle<'_>) -> String {
        let get_symbol = |id: VariantId| &self.get_variant(id).symbol;
        match self.get_verdict(id) {
            Verdict::Base => "the default variant".to_owned(),
            Verdict::Identical(duplicate) if self.has_unidentifiable_callee(id) => {
                format!("equivalent to {}: the same code, calling identical functions", get_symbol(duplicate))
            }
            Verdict::Identical(duplicate) => format!("identical to {}", get_symbol(duplicate)),
            Verdict::Equivalent(duplicate) => {
                format!(
                    "equivalent to {}: {}",
                    get_symbol(duplicate),
                    self.describe_equivalence(id, duplicate)
                )
            }
            Verdict::Marginal(replacement) => {
                format!("marginal: {}", self.format_marginal_differences(id, replacement))
            }
            Verdict::Useful(reference) => self.format_differences(id, reference, demangle),
        }
    }

    /// GCC 11 numbers the symbols of variants. Without a resolver, the object file then does not show that two callees
    /// are variants of one function. A reader could not verify `identical`, so the explanation says `equivalent`.
    fn has_unidentifiable_callee(&self, id: VariantId) -> bool {
        let is_unidentifiable = |callee: VariantId| {
            is_numbered(&self.get_variant(self.get_default_sibling(callee)).symbol)
                && (self.get_group(callee).dispatch_order.is_empty()
                    || self.list_callees(callee).next().is_some())
        };
        self.get_group(id).kind == GroupKind::Cloned
            && self.list_callees(id).any(|callee| callee != id && is_unidentifiable(callee))
    }

    fn describe_equivalence(&self, id: VariantId, duplicate: VariantId) -> &'static str {
        if self.get_variant(id).code.digest == self.get_variant(duplicate).code.digest {
            "the same code, calling equivalent functions"
        } else if self.follow_jumps(id) != id || self.follow_jumps(duplicate) != duplicate {
            "the same operations, after following a tail call"
        } else {
            "only register allocation or instruction order differs"
        }
    }

    fn format_marginal_differences(&self, id: VariantId, replacement: VariantId) -> String {
        let get_encoding = |id: VariantId| self.get_variant(self.follow_jumps(id)).code.profile.encoding;
        let mut differences = Vec::new();
        if get_encoding(id) > get_encoding(replacement) {
            differences.push(if get_encoding(id) == Encoding::Vex {
                "VEX encoding"
            } else {
                "EVEX encoding"
            });
        }
        if self.get_variant(id).tuning != self.get_variant(replacement).tuning {
            differences.push("CPU tuning");
        }
        if differences.is_empty() {
            differences.push("instruction selection");
        }
        format!("differs from {} only in {}", self.get_variant(replacement).target, differences.join(" and "))
    }

    /// Formats what variant `id` has and `reference` lacks.
    pub(crate) fn format_differences(
        &self,
        id: VariantId,
        reference: VariantId,
        demangle: Demangle<'_>,
    ) -> String {
        let gain = self.estimate_direct_gain(id, reference);
        let reference_target = &self.get_variant(reference).target;
        let has_fma = |id: VariantId| self.get_variant(self.follow_jumps(id)).code.profile.has_fma;
        let lost_inlining = self.find_lost_inlining(id);
        let mut clauses: Vec<String> = gain
            .list_feature_gains()
            .iter()
            .map(|gain| gain.format_message(reference_target, demangle))
            .collect();
        if clauses.is_empty()
            && let Some(callee) = gain.differing_callee
        {
            let (name, target) = (demangle(&self.get_group(callee).name), &self.get_variant(callee).target);
            clauses.push(format!("calls the {target} variant of {name}, whose code differs"));
        }
        if gain.rounds_differently
            && has_fma(id)
            && !has_fma(reference)
            && self.get_variant(id).code.contracts
        {
            clauses.push("FMA contraction changes floating-point results".to_owned());
        }
        if clauses.is_empty() && self.get_group(id).kind == GroupKind::Cloned && lost_inlining.is_none() {
            clauses.extend(gain.format_non_feature_difference(reference_target));
        }
        if clauses.is_empty() {
            clauses.push(format!("its code differs from that of {reference_target}"));
        }
        if let Some(call) = lost_inlining {
            clauses.push(format!("calls {}, which default inlines", demangle(get_source_symbol(call))));
        }
        clauses.join("; ")
    }
}

impl Gain<'_> {
    /// Formats the most significant gain as a noun phrase that can follow "has".
    pub(crate) fn format_summary(&self, demangle: Demangle<'_>) -> String {
        let extension_operations = self.new_operations.iter().filter(|new| new.requires_extension());
        if let Some((vector_loop, _)) = self.wider_vectors {
            format!("{} vectors in the loop at {}", format_width(vector_loop.width), vector_loop.location)
        } else if let Some(call) = self.avoided_call {
            format_avoided_call(&call.symbol, demangle)
        } else if let Some(new) =
            extension_operations.min_by_key(|new| Reverse((new.operation.class, new.loop_count)))
        {
            format_operation(&new.operation.name, new.operation.width)
        } else {
            "a call to a different variant of a callee".to_owned()
        }
    }

    /// Formats a difference from `reference_target` that no ISA extension explains.
    fn format_non_feature_difference(&self, reference_target: &str) -> Option<String> {
        if let Some(Saving::Fewer { operation, in_loop }) = self.saving {
            let position = if in_loop { "in a loop" } else { "outside loops" };
            let name = format_operation(&operation.name, operation.width);
            Some(format!("fewer {name} operations {position} than {reference_target}"))
        } else if let Some(summary) = summarize_operations(self.new_operations.iter().collect()) {
            Some(summary.format_message(reference_target, &str::to_owned))
        } else if self.rounds_differently {
            Some(format!("floating-point results may differ from those of {reference_target}"))
        } else if let Some(Saving::DifferentLoops) = self.saving {
            Some(format!("its loops do not match those of {reference_target}"))
        } else {
            None
        }
    }
}
