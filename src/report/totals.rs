//! Verdict counts and sizes, for the project and for each target.

use std::collections::BTreeMap;

use crate::analysis::Verdict;
use crate::ir::{EmissionStatus, Size};
use serde::Serialize;

use crate::project::Project;

#[derive(Default, Serialize)]
pub struct VerdictCounts {
    pub variants: usize,
    pub useful: usize,
    pub marginal: usize,
    pub identical: usize,
    pub equivalent: usize,
    pub removed: usize,
    #[serde(serialize_with = "serialize_size")]
    pub bytes: Size,
    #[serde(serialize_with = "serialize_size")]
    pub marginal_bytes: Size,
    #[serde(serialize_with = "serialize_size")]
    pub wasted_bytes: Size,
    #[serde(serialize_with = "serialize_size")]
    pub removed_bytes: Size,
    removed_bytes_are_estimates: bool,
    #[serde(serialize_with = "serialize_size")]
    pub repeated_bytes: Size,
}

#[derive(Serialize)]
pub struct Target<'u> {
    pub target: &'u str,
    #[serde(flatten)]
    pub counts: VerdictCounts,
}

fn serialize_size<S: serde::Serializer>(size: &Size, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(size.bytes)
}

impl VerdictCounts {
    fn add(&mut self, variant: &crate::ir::Variant, verdict: Verdict, repeat_count: u64) {
        let emitted_size =
            if variant.emission == EmissionStatus::Emitted { variant.size } else { Size::default() };
        let size = emitted_size.multiply(1 + repeat_count);
        self.repeated_bytes += emitted_size.multiply(repeat_count);
        self.variants += 1;
        self.bytes += size;
        match verdict {
            Verdict::Base => {}
            Verdict::Useful(_) => self.useful += 1,
            Verdict::Marginal(_) => {
                self.marginal += 1;
                self.marginal_bytes += size;
            }
            Verdict::Identical(_) => self.identical += 1,
            Verdict::Equivalent(_) => self.equivalent += 1,
        }
        if verdict.get_duplicate_of().is_some() {
            self.wasted_bytes += size;
        }
        if variant.emission != EmissionStatus::Emitted {
            self.removed += 1;
            self.removed_bytes += variant.size.multiply(1 + repeat_count);
            self.removed_bytes_are_estimates = self.removed_bytes.is_estimate;
        }
    }
}

/// Returns the totals and the counts of each target, in ascending order of the targets' feature counts.
pub fn count_verdicts<'u>(project: &Project<'u>) -> (VerdictCounts, Vec<Target<'u>>) {
    let (mut totals, mut targets) = (VerdictCounts::default(), BTreeMap::new());
    for function in project.list_functions() {
        for (_, variant, verdict) in function.list_variants() {
            let sort_key = (!variant.is_default(), variant.features.0.count_ones());
            let (_, counts) =
                targets.entry(variant.target.as_str()).or_insert((sort_key, VerdictCounts::default()));
            counts.add(variant, verdict, function.repeat_count);
            totals.add(variant, verdict, function.repeat_count);
        }
    }
    let mut targets = Vec::from_iter(targets);
    targets.sort_by_key(|&(_, (sort_key, _))| sort_key);
    (totals, targets.into_iter().map(|(target, (_, counts))| Target { target, counts }).collect())
}
