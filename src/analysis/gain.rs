//! Computes what a *candidate* version of a function gains over a *reference* version, from their emitted code.
//!
//! This is the only gain model. A variant is `marginal` if its gain is zero, and `passes::multiversion` keeps a copy
//! only for the kinds of gain that are reliably faster. The model is conservative: a difference counts as a gain
//! unless it is proven to save nothing.
//!
//! ```text
//! reference loop          candidate loop          gain
//! 128-bit vectors         256-bit vectors         wider_vectors
//! calls __popcountdi2     1 popcnt                new_operations, avoided_call
//! 5 add                   4 add                   saving
//! 5 add                   6 add                   zero
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::ir::names::strip_suffixes;
use crate::ir::{
    Call, Code, FeatureGain, Operation, OperationClass, Profile, Region, Variant, VariantId, VectorLoop,
    VectorWidth,
};

#[derive(Default)]
pub struct Gain<'u> {
    /// A loop of the candidate that has wider vectors, and the reference's largest width at that location.
    pub wider_vectors: Option<(&'u VectorLoop, VectorWidth)>,
    /// Operations that the reference lacks entirely, or that only the candidate has in a loop.
    pub new_operations: Vec<NewOperation<'u>>,
    pub saving: Option<Saving<'u>>,
    /// A call that only the reference makes.
    pub avoided_call: Option<&'u Call>,
    /// A callee variant that is neither redundant nor marginal relative to the one that the reference calls.
    pub differing_callee: Option<VariantId>,
    pub rounds_differently: bool,
}

pub struct NewOperation<'u> {
    pub operation: &'u Operation,
    pub loop_count: u32,
    pub non_loop_count: u32,
}

/// Work that the reference may execute and the candidate does not.
#[derive(Clone, Copy)]
pub enum Saving<'u> {
    Fewer {
        operation: &'u Operation,
        in_loop: bool,
    },
    /// The loops of the two versions cannot be matched one to one.
    DifferentLoops,
    /// A profile does not count every instruction, as in a version 1 record.
    Unknown,
}

/// The static counts of one operation in a function.
#[derive(Clone, Copy, Default)]
struct OperationCounts {
    loop_count: u32,
    non_loop_count: u32,
}

impl<'u> Gain<'u> {
    /// Leaves [`differing_callee`](Self::differing_callee) unset, because that needs the whole translation unit.
    pub fn compare(candidate: &'u Variant, reference: &'u Variant) -> Self {
        Self {
            wider_vectors: find_wider_loop(&candidate.code, &reference.code),
            new_operations: list_new_operations(&candidate.code.profile, &reference.code.profile),
            saving: find_saving(&candidate.code.profile, &reference.code.profile),
            avoided_call: list_exclusive_calls(reference, candidate).max_by_key(|call| call.in_loop),
            differing_callee: None,
            rounds_differently: candidate.code.rounding_hash != reference.code.rounding_hash,
        }
    }

    /// Lists the gains that come from the candidate's ISA extensions.
    pub fn list_feature_gains(&self) -> Vec<FeatureGain> {
        let mut gains = Vec::new();
        if let Some((VectorLoop { width, location }, reference_width)) = self.wider_vectors {
            // Wider vectors imply many new instructions, so those are not listed.
            gains.push(FeatureGain::WiderVectors {
                width: *width,
                reference_width,
                file: location.file.clone(),
                line: location.line,
            });
        } else {
            gains.extend(summarize_operations(
                self.new_operations.iter().filter(|new| new.requires_extension()).collect(),
            ));
        }
        gains.extend(self.avoided_call.map(|call| FeatureGain::AvoidedCall(call.symbol.clone())));
        gains
    }

    /// Whether the candidate is proven to save nothing but register moves.
    pub fn is_zero(&self) -> bool {
        !self.is_from_features()
            && self.new_operations.is_empty()
            && self.saving.is_none()
            && !self.rounds_differently
    }

    /// Whether some gain comes from ISA extensions, as opposed to `-mtune` or incidental code generation changes.
    pub fn is_from_features(&self) -> bool {
        self.wider_vectors.is_some()
            || self.new_operations.iter().any(NewOperation::requires_extension)
            || self.avoided_call.is_some()
            || self.differing_callee.is_some()
    }
}

impl NewOperation<'_> {
    pub fn requires_extension(&self) -> bool {
        self.operation.class >= OperationClass::Extended || self.operation.width > 0
    }
}

/// Summarizes the `operations` that are in loops, or all of them if none is. The highest class comes first.
pub fn summarize_operations(mut operations: Vec<&NewOperation<'_>>) -> Option<FeatureGain> {
    let in_loop = operations.iter().any(|new| new.loop_count > 0);
    operations.retain(|new| new.loop_count > 0 || !in_loop);
    operations.sort_by_key(|new| Reverse(new.operation.class));
    let operations: Vec<_> =
        operations.iter().map(|new| (new.operation.name.to_string(), new.operation.width)).collect();
    (!operations.is_empty()).then_some(FeatureGain::NewOperations { operations, in_loop })
}

/// Lists the calls that `variant` makes and `other` does not. All clones of a callee count as the same function.
pub fn list_exclusive_calls<'u>(variant: &'u Variant, other: &'u Variant) -> impl Iterator<Item = &'u Call> {
    let other_callees: FxHashSet<&str> =
        other.calls.iter().map(|call| strip_suffixes(&call.symbol)).collect();
    variant.calls.iter().filter(move |call| !other_callees.contains(strip_suffixes(&call.symbol)))
}

/// Loops have no identity that survives optimization, so they are matched by rank: widest with widest.
fn find_wider_loop<'u>(candidate: &'u Code, reference: &Code) -> Option<(&'u VectorLoop, VectorWidth)> {
    let get_width_at_rank = |rank: usize| reference.vector_loops.get(rank).map_or(0, |other| other.width);
    let mut ranked_loops = candidate.vector_loops.iter().enumerate();
    let (_, first_wider) =
        ranked_loops.find(|&(rank, vector_loop)| vector_loop.width > get_width_at_rank(rank))?;

    // For the report, prefer a loop that is also wider than every reference loop at its source location.
    let get_width_at_location = |vector_loop: &VectorLoop| {
        let same_location =
            reference.vector_loops.iter().filter(|other| other.location == vector_loop.location);
        same_location.map(|other| other.width).max().unwrap_or(0)
    };
    let is_reportable = |vector_loop: &&VectorLoop| {
        vector_loop.width >= first_wider.width && get_width_at_location(vector_loop) < vector_loop.width
    };
    let reported = candidate.vector_loops.iter().find(is_reportable).unwrap_or(first_wider);
    Some((reported, get_width_at_location(reported)))
}

fn count_operations(profile: &Profile) -> BTreeMap<&Operation, OperationCounts> {
    let mut totals: BTreeMap<_, OperationCounts> = BTreeMap::new();
    for region in &profile.regions {
        for (operation, count) in &region.operations {
            let counts = totals.entry(operation).or_default();
            let total = if region.depth > 0 { &mut counts.loop_count } else { &mut counts.non_loop_count };
            *total = total.saturating_add(*count);
        }
    }
    totals
}

fn list_new_operations<'u>(candidate: &'u Profile, reference: &Profile) -> Vec<NewOperation<'u>> {
    let reference_counts = count_operations(reference);
    let mut new_operations = Vec::new();
    for (operation, OperationCounts { loop_count, non_loop_count }) in count_operations(candidate) {
        if reference_counts.get(operation).is_none_or(|counts| loop_count > 0 && counts.loop_count == 0) {
            new_operations.push(NewOperation { operation, loop_count, non_loop_count });
        }
    }
    new_operations
}

/// Whether the regions have the same depth and operations, and no count of `candidate` is below that of `reference`.
fn has_no_saving(candidate: &Region, reference: &Region) -> bool {
    let mut pairs = candidate.operations.iter().zip(&reference.operations);
    candidate.depth == reference.depth
        && candidate.operations.len() == reference.operations.len()
        && pairs.all(|((operation, count), (reference_operation, reference_count))| {
            operation == reference_operation && reference_count <= count
        })
}

/// Returns `None` if the regions match one to one and the candidate saves nothing in any of them.
fn find_saving<'u>(candidate: &'u Profile, reference: &'u Profile) -> Option<Saving<'u>> {
    if candidate.is_partial || reference.is_partial {
        return Some(Saving::Unknown);
    }
    // Both lists are sorted, so matching by index takes linear time. A missed match only keeps a variant.
    let mut region_pairs = candidate.regions.iter().zip(&reference.regions);
    if candidate.regions.len() == reference.regions.len()
        && region_pairs.all(|(region, reference_region)| has_no_saving(region, reference_region))
    {
        return None;
    }
    if candidate.list_loops().count() != reference.list_loops().count() {
        return Some(Saving::DifferentLoops);
    }

    let (candidate_counts, reference_counts) = (count_operations(candidate), count_operations(reference));
    let find_largest_saving = |in_loop: bool| {
        let get_count =
            |counts: &OperationCounts| if in_loop { counts.loop_count } else { counts.non_loop_count };
        let savings = reference_counts.iter().map(|(&operation, counts)| {
            let candidate_count = candidate_counts.get(operation).map_or(0, get_count);
            (get_count(counts).saturating_sub(candidate_count), operation)
        });
        let (saved_count, operation) = savings.max()?;
        (saved_count > 0).then_some(Saving::Fewer { operation, in_loop })
    };
    Some(find_largest_saving(true).or_else(|| find_largest_saving(false)).unwrap_or(Saving::DifferentLoops))
}
